package telegram

import (
	"context"

	"errand/skills"
)

// check never polls, so it is safe beside a running bot.
func (c *Client) check(ctx context.Context) []skills.Finding {
	me, err := c.Me(ctx)
	if err != nil {
		return []skills.Finding{skills.Failed(err)}
	}
	findings := []skills.Finding{{Level: skills.Fine, What: "Telegram knows the bot as @" + me.Username + "."}}
	if !me.ReadsGroups {
		findings = append(findings, skills.Finding{
			Level: skills.Warning,
			What:  "Privacy mode is on: in groups the bot sees commands and replies to it, but no mentions.",
			Fix:   "Send /setprivacy to @BotFather, choose Disable, then remove the bot from each group and add it again. Or make it an admin there.",
		})
	}
	var webhook struct {
		URL string `json:"url"` // often holds a secret, so it is not shown
	}
	if err := c.call(ctx, "getWebhookInfo", nil, &webhook); err != nil {
		findings = append(findings, skills.Failed(err))
	} else if webhook.URL != "" {
		findings = append(findings, skills.Failed(ErrWebhook))
	}
	return findings
}
