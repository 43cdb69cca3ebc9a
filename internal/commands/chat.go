package commands

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"errand/internal/budget"
	"errand/internal/chats"
	"errand/internal/gate"
	"errand/internal/journal"
	"errand/internal/markdown"
	"errand/internal/people"
	"errand/internal/text"
	"errand/skills"
)

func help(in *invocation) (string, error) {
	lines := []string{"Write to me, or send an image, a document or a voice note. In a group, mention me or reply to me.\n"}
	for _, command := range All() {
		if command.Description != "" {
			lines = append(lines, "- "+in.typed(command.Name+" "+command.Arguments)+" "+command.Description)
		}
	}
	return strings.Join(lines, "\n"), nil
}

func startAfresh(in *invocation) (string, error) {
	if err := errors.Join(chats.SetFollower(in.tx, in.Conversation.ID, "", false), gate.EndTask(in.tx, in.Conversation.ID)); err != nil {
		return "", err
	}
	return "Started afresh. I still have the facts that you saved.", journal.End(in.tx, in.Conversation.ID)
}

// stop only answers: the inbox has ended the turn by now.
func stop(in *invocation) (string, error) {
	if !in.item.Stopped {
		return "Nothing is running here.", nil
	}
	return "Stopped.", nil
}

func status(in *invocation) (string, error) {
	session, err := journal.Current(in.tx, in.Conversation.ID)
	if err != nil {
		return "", err
	}
	today, err := in.Ledger.Report(in.tx, 1, in.asker.ID)
	context := fmt.Sprintf("Context: %d entries", len(session.Entries))
	if session.Summary != "" {
		context += " and a summary"
	}
	if session.Marked {
		context += ", with text from outside, until " + in.typed("new")
	}
	lines := append(in.Status(in.Conversation.Agent),
		fmt.Sprintf("You: %s, %s, %s", markdown.Literal(in.asker.Name), in.role, markdown.Literal(in.asker.Zone.String())),
		context,
		"Spoken replies: "+onOff(in.Conversation.Voice),
		"Your tokens today: "+budget.Total(today).Amount())
	return "- " + strings.Join(lines, "\n- "), err
}

// skillsShown keeps a large library from flooding the chat.
const skillsShown = 60

func listSkills(in *invocation) (string, error) {
	var on, off []string
	for _, skill := range in.skills.All() {
		switch {
		case skill.Description == "" || strings.HasPrefix(skill.Off, skills.NotAllowed):
		case skill.Off == "":
			on = append(on, "- **"+markdown.Literal(skill.ID)+"**: "+markdown.Literal(text.Clip(text.Line(skill.Description), 120)))
		default:
			off = append(off, markdown.Literal(skill.ID))
		}
	}
	if more := len(on) - skillsShown; more > 0 {
		on = append(on[:skillsShown], fmt.Sprintf("- and %d more", more))
	}
	on = append(on, "\nAsk for what you need, or start one with `$name`.")
	if len(off) > 0 {
		on = append(on, "Off: "+strings.Join(off[:min(len(off), skillsShown)], ", ")+". `bot skills list` says what each needs.")
	}
	return strings.Join(on, "\n"), nil
}

func voice(in *invocation) (string, error) {
	on := !in.Conversation.Voice
	switch strings.ToLower(in.arguments) {
	case "":
	case "on":
		on = true
	case "off":
		on = false
	default:
		return "", &skills.Problem{What: "I did not understand that.", Fix: "Use " + in.typed("voice on") + " or " + in.typed("voice off") + "."}
	}
	if speech, _ := in.skills.Skill("speech"); on && speech.Off != "" {
		return "", &skills.Problem{What: "I cannot speak.", Fix: speech.Off}
	}
	return "Spoken replies are " + onOff(on) + " in this chat.", chats.SetVoice(in.tx, in.Conversation.ChatID, on)
}

func onOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}

func timezone(in *invocation) (string, error) {
	zone, hint := in.asker.Zone, " To change it: "+in.typed("timezone Europe/Berlin")
	if in.arguments != "" {
		var ok bool
		if zone, ok = people.ParseZone(in.arguments); !ok {
			return "", &skills.Problem{
				What: "I know no time zone " + markdown.Literal(text.Clip(in.arguments, 60)) + ".",
				Fix:  "Give an IANA name, such as " + in.typed("timezone America/New_York") + ".",
			}
		}
		if err := people.SetZone(in.tx, in.asker.ID, zone); err != nil {
			return "", err
		}
		hint = ""
	}
	return fmt.Sprintf("Your time zone is %s, where it is %s.%s", markdown.Literal(zone.String()), time.Now().In(zone).Format("Monday 15:04"), hint), nil
}
