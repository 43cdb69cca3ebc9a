package commands

import (
	"cmp"
	"slices"
	"strconv"

	"errand/internal/chats"
	"errand/internal/inbox"
	"errand/internal/markdown"
	"errand/internal/outbox"
	"errand/skills"
)

// share posts an answer from a direct chat in the room where it was asked for, exactly as the person saw it.
func share(in *invocation) (string, error) {
	errGone := &skills.Problem{What: "There is no such answer to share."}
	id, _ := strconv.ParseInt(in.arguments, 10, 64) // what is no number finds nothing
	asked, found, err := inbox.Get(in.tx, in.Conversation.ID, id)
	if !found || asked.Handover == nil {
		return "", cmp.Or[error](err, errGone)
	}
	key := inbox.Work{Items: []inbox.Item{asked}}.Reply("").Key
	answers, err := outbox.Find(in.tx, key)
	at := slices.IndexFunc(answers, func(m outbox.Message) bool { return m.Key == key && len(m.Buttons) > 0 })
	if at < 0 {
		return "", cmp.Or[error](err, errGone)
	}
	room, err := chats.Load(in.tx, asked.Handover.Conversation)
	if err != nil {
		return "", err
	}
	answer := answers[at]
	return "Shared.", cmp.Or(
		in.Outbox.Add(in.tx, outbox.Message{Key: "amend:" + key, Amends: key, Place: answer.Place, Text: answer.Text}),
		in.Outbox.Add(in.tx, outbox.Message{
			Key: "shared:" + key, Place: room.Place, ReplyTo: asked.Handover.ReplyTo,
			Text: markdown.Literal(in.asker.Name) + " shares my answer:\n\n" + answer.Text,
		}))
}
