package discord

import (
	"context"
	"fmt"

	"github.com/bwmarrin/discordgo"

	"errand/skills"
)

const (
	// contentIntentFlags are an application's two forms of the intent: granted by Discord, and switched on in the portal.
	contentIntentFlags = 1<<18 | 1<<19

	invitePermissions int64 = view | discordgo.PermissionSendMessages | discordgo.PermissionAttachFiles |
		discordgo.PermissionReadMessageHistory | discordgo.PermissionSendMessagesInThreads | sendVoiceNote
)

func inviteLink(applicationID string) string {
	return fmt.Sprintf("https://discord.com/oauth2/authorize?client_id=%s&scope=bot&permissions=%d", applicationID, invitePermissions)
}

type application struct {
	ID              string `json:"id"`
	Flags           int64  `json:"flags"`
	InteractionsURL string `json:"interactions_endpoint_url"`
}

func (c *Client) check(ctx context.Context) []skills.Finding {
	me, err := c.Me(ctx)
	if err != nil {
		return []skills.Finding{skills.Failed(err)}
	}
	findings := []skills.Finding{{What: fmt.Sprintf("Discord knows the bot as %s.", me.Name())}}
	app, err := get[application](ctx, c, "applications/@me")
	if err != nil {
		return append(findings, skills.Failed(err))
	}
	if app.Flags&contentIntentFlags == 0 {
		findings = append(findings, skills.Failed(noContentIntent()))
	}
	if app.InteractionsURL != "" {
		findings = append(findings, skills.Finding{
			Level: skills.Warning,
			What:  "Buttons will not work: Discord sends this app's clicks to a URL.",
			Fix:   "Clear Interactions Endpoint URL on the app's General Information page.",
		})
	}
	guilds, err := c.guilds(ctx)
	switch {
	case err != nil:
		return append(findings, skills.Failed(err))
	case len(guilds) == 0:
		return append(findings, skills.Finding{
			Level: skills.Warning,
			What:  "The bot is in no server, so nobody can message it.",
			Fix:   "Add it to one: " + inviteLink(app.ID),
		})
	}
	return append(findings, skills.Finding{What: fmt.Sprintf("Servers that have the bot: %d. Add it to another: %s", len(guilds), inviteLink(app.ID))})
}
