// Package emulator holds what the stand-ins for outside services share. Each package below it
// speaks one service's wire protocol on loopback and rejects what that service rejects.
package emulator

// A Service is a chat app as its users see it. One suite of scenarios runs on all of them.
type Service interface {
	// Name is the gateway's key in the config.
	Name() string
	// Settings are the keys of the gateway's config block that point the bot here: tokens and api_url.
	Settings() map[string]string
	Board() *Board

	NewUser(name string) User
	// Direct returns the user's chat with the bot.
	Direct(User) Room
	// NewGroup makes a group or channel of these users and the bot.
	NewGroup(name string, private bool, members ...User) Room
	// NewThread starts a thread or topic in a group with a message that does not mention the bot.
	NewThread(group Room, by User, text string) Room
	// Say posts a message and returns its id. The bot need not be connected.
	Say(Room, User, Post) string
	// Click presses the button with this label.
	Click(on Message, by User, label string)
	// Drop cuts the bot's connection.
	Drop()
	Close()
}

// A User is a person's account.
type User struct {
	ID   string
	Name string
}

// A Room is a chat, or a thread in one.
type Room struct {
	Chat   string
	Thread string
}

// A Post is what a user sends.
type Post struct {
	Text      string // as typed: the emulator escapes it as the app would
	Mention   bool   // starts with a mention of the bot
	ReplyTo   string // a message id
	Forwarded string // someone else's words, passed on
	Files     []File
}

// A File is an attachment.
type File struct {
	Name  string
	MIME  string
	Data  []byte
	Voice bool // the app shows it as a voice note
}

// A Message is what stands in a room now.
type Message struct {
	ID      string
	Room    Room
	From    User
	Bot     bool
	Text    string // as a reader sees it, where the app parses markup on the server; else as sent
	Styled  bool   // sent with markup, not as plain text
	Pings   bool   // would notify a whole channel
	ReplyTo string
	Buttons []Button
	Files   []File
	Edits   int
}

// A Button is under a message.
type Button struct {
	Label string
	Value string
}
