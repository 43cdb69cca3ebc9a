// Package markdown turns a model's Markdown into messages that fit and look right in each chat app.
package markdown

// A Dialect is one app's markup and message size.
type Dialect int

const (
	// Terminal leaves the Markdown as it is, in one part, less control characters.
	Terminal Dialect = iota
	// Telegram is plain text with Spans, at most 4,096 UTF-16 units.
	Telegram
	// Slack is the Markdown of Slack's markdown block, at most 12,000 characters.
	Slack
	// Discord is Discord's Markdown, at most 2,000 UTF-16 units.
	Discord
)

// A Part is one chat message.
type Part struct {
	Text  string // in the dialect, escaped and ready to send
	Spans []Span // Telegram only
	// Plain is the same content without markup and without any escaping, within the same limit.
	// It is sent when the app refuses Text.
	Plain string
}

// A Span styles a stretch of Text. Its fields and their JSON are those of Telegram's MessageEntity.
type Span struct {
	Type     string `json:"type"`
	Offset   int    `json:"offset"` // UTF-16 units
	Length   int    `json:"length"`
	URL      string `json:"url,omitempty"`
	Language string `json:"language,omitempty"`
}
