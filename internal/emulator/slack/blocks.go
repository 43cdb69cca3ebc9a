package slack

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"errand/internal/emulator"
)

var (
	broadcast     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<!(channel|here|everyone|group|subteam\^\w+)[|>]`) })
	bareBroadcast = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\B@(channel|here|everyone)\b`) })
)

type block struct {
	Type     string
	Text     json.RawMessage // a string in a markdown block, else a textObject
	Elements []button
}

type textObject struct {
	Type     string
	Text     string
	Verbatim bool
}

type button struct {
	Type     string
	Text     textObject
	Value    string
	ActionID string `json:"action_id"`
}

// render checks a message and says how it looks. Markup stays as sent, but entities are decoded.
func render(m *message, r *request) (emulator.Message, error) {
	var blocks []block
	if m.Blocks != nil && json.Unmarshal(m.Blocks, &blocks) != nil {
		return emulator.Message{}, violation("invalid_blocks_format", "blocks is no JSON array of blocks")
	}
	if len(blocks) == 0 && m.Text == "" {
		return emulator.Message{}, violation("no_text", "the message is empty")
	}
	// Beside blocks, text is only the notification, but it still pings.
	linksNames := r.flag("link_names") || r.Get("parse") == "full"
	view := rendering{Message: emulator.Message{Pings: pings(m.Text, linksNames)}}
	if len(blocks) == 0 {
		view.lines, view.Styled = []string{m.Text}, r.Get("mrkdwn") != "false"
	}
	err := within("the number of blocks", len(blocks), 0, 50)
	for _, b := range blocks {
		err = cmp.Or(err, view.add(b))
	}
	view.Text = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&").Replace(strings.Join(view.lines, "\n"))
	return view.Message, err
}

func pings(text string, linksNames bool) bool {
	return broadcast().MatchString(text) || linksNames && bareBroadcast().MatchString(text)
}

type rendering struct {
	emulator.Message
	lines    []string
	markdown int // characters in all markdown blocks
}

func (v *rendering) add(b block) error {
	var text textObject
	switch {
	case b.Type == "markdown" && json.Unmarshal(b.Text, &text.Text) == nil:
		v.markdown += utf8.RuneCountInString(text.Text)
		v.lines, v.Styled, v.Pings = append(v.lines, text.Text), true, v.Pings || pings(text.Text, false)
		return within("the length of the markdown", v.markdown, 1, 12_000)
	case b.Type == "section" && json.Unmarshal(b.Text, &text) == nil:
		v.lines = append(v.lines, text.Text)
		if text.Type == "mrkdwn" {
			v.Styled, v.Pings = true, v.Pings || pings(text.Text, !text.Verbatim)
		}
		return within("the length of a section", utf8.RuneCountInString(text.Text), 1, 3_000)
	case b.Type == "actions":
		return v.addButtons(b.Elements)
	}
	return violation("invalid_blocks", "a %q block is malformed or unknown here", b.Type)
}

func (v *rendering) addButtons(buttons []button) error {
	err := within("the number of buttons in a block", len(buttons), 1, 25)
	used := map[string]bool{}
	for _, b := range buttons {
		if b.Type != "button" || b.Text.Type != "plain_text" || b.ActionID != "" && used[b.ActionID] {
			return violation("invalid_blocks", "a button needs plain text and an action_id of its own")
		}
		used[b.ActionID] = true
		v.Buttons = append(v.Buttons, emulator.Button{Label: b.Text.Text, Value: b.Value})
		err = cmp.Or(err,
			within("the length of a label", utf8.RuneCountInString(b.Text.Text), 1, 75),
			within("the length of a value", utf8.RuneCountInString(b.Value), 0, 2_000))
	}
	return err
}

func within(what string, n, least, most int) error {
	if n < least || n > most {
		return violation("invalid_blocks", "%s is %d, not %d to %d", what, n, least, most)
	}
	return nil
}
