package daemon

import (
	"cmp"
	"context"

	"errand/agent"
	"errand/gateways"
	discordgateway "errand/gateways/discord"
	slackgateway "errand/gateways/slack"
	telegramgateway "errand/gateways/telegram"
	"errand/internal/commands"
	"errand/internal/inbox"
	"errand/internal/people"
	"errand/llm"
	"errand/platform/discord"
	"errand/platform/gtts"
	"errand/platform/slack"
	"errand/platform/telegram"
	"errand/skills"
	"errand/skills/core"
	"errand/skills/core/calc"
	"errand/skills/core/kb"
)

// An app is a chat service: its gateway, the skill that the same credentials switch on, and who may write.
type app struct {
	on      bool
	gateway gateways.Gateway
	skill   skills.Skill
	owners  []string
	allow   []string
}

func (a app) access() people.Access {
	return people.Access{Gateway: a.gateway.Traits().Name, Owners: a.owners, Allow: a.allow}
}

// apps lists the chat services. The first owner is the first that this order finds.
func (b *Bot) apps() (list []app, workspace *slack.Client) {
	c, lent := b.config.Gateways, b.config.Platform
	t, s, d := telegram.New(c.Telegram), slack.New(c.Slack), discord.New(c.Discord)
	if c.Slack.Enabled() {
		workspace = s
	}
	return []app{
		{c.Telegram.Enabled(), telegramgateway.New(t, menu()), lent.Telegram.apply(telegram.Skill(t, inbox.Log{DB: b.db})), c.Telegram.Owners, c.Telegram.Allow},
		{c.Slack.Enabled(), slackgateway.New(s), lent.Slack.apply(slack.Skill(s)), c.Slack.Owners, c.Slack.Allow},
		{c.Discord.Enabled(), discordgateway.New(d), lent.Discord.apply(discord.Skill(d)), c.Discord.Owners, c.Discord.Allow},
	}, workspace
}

func menu() (listed []telegram.Command) {
	for _, command := range commands.All() {
		if command.Description != "" {
			listed = append(listed, telegram.Command{Name: command.Name, Description: command.Description})
		}
	}
	return listed
}

func (b *Bot) coreSkills() []skills.Skill {
	return []skills.Skill{
		core.Loader(),
		core.Memory(b.db, b.memory),
		kb.Skill(b.memory, b.extractor, b.guarded),
		core.Files(b.reader),
		core.Speech(b.voice),
		core.Sessions(b.db),
		calc.Skill(),
		b.scheduler.Skill(),
		agent.Subagents(),
	}
}

// newVoice uses the provider's speech API where there is one, and otherwise gTTS.
func (b *Bot) newVoice() core.Voice {
	voice := core.Voice{WantsOpus: func(name string) bool { return b.gateways[name] != nil && b.gateways[name].Traits().OpusVoice }}
	speech := b.config.Speech
	if speaker := llm.NewSpeaker(speech, b.config.LLM); speaker != nil {
		voice.Check = speaker.Check
		voice.Speak = func(ctx context.Context, text, _ string, opus bool) ([]byte, string, error) {
			return speaker.Speak(ctx, text, opus)
		}
	} else if !b.config.Offline || speech.APIURL != "" {
		client := gtts.New(speech.APIURL)
		voice.Speak = func(ctx context.Context, text, language string, _ bool) ([]byte, string, error) {
			audio, err := client.Speak(ctx, text, cmp.Or(language, speech.Language, "en"))
			return audio, "audio/mpeg", err
		}
	}
	return voice
}
