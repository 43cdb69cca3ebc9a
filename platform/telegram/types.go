package telegram

import (
	"cmp"
	"strings"

	"errand/internal/markdown"
)

// An Update is a new message or a click. Kinds that we did not ask for have neither.
type Update struct {
	ID      int64    `json:"update_id"`
	Message *Message `json:"message"`
	Click   *Click   `json:"callback_query"`
}

// A Click is a press of a button.
type Click struct {
	ID      string   `json:"id"`
	From    User     `json:"from"`
	Message *Message `json:"message"` // can be absent
	Data    string   `json:"data"`
}

// A User is a person or a bot.
type User struct {
	ID        int64  `json:"id"`
	IsBot     bool   `json:"is_bot"`
	FirstName string `json:"first_name"`
	LastName  string `json:"last_name"`
	Username  string `json:"username"`
	// ReadsGroups is set for the bot itself when privacy mode is off.
	ReadsGroups bool `json:"can_read_all_group_messages"`
}

// Name is what Telegram shows for the user.
func (u User) Name() string { return strings.TrimSpace(u.FirstName + " " + u.LastName) }

// A Chat is a private chat, a group or a channel.
type Chat struct {
	ID    int64  `json:"id"`
	Type  string `json:"type"`
	Title string `json:"title"`
}

// A Message has the fields that the bot reads.
type Message struct {
	ID         int64 `json:"message_id"`
	Date       int64 `json:"date"`
	Chat       Chat  `json:"chat"`
	From       User  `json:"from"`
	SenderChat *Chat `json:"sender_chat"` // if set, From is only a stand-in
	// ThreadID names a topic only with IsTopic: reply chains have one too.
	ThreadID int64  `json:"message_thread_id"`
	IsTopic  bool   `json:"is_topic_message"`
	Album    string `json:"media_group_id"`

	Forward *Origin  `json:"forward_origin"`
	ViaBot  *User    `json:"via_bot"`
	ReplyTo *Message `json:"reply_to_message"`
	// ReplyElsewhere is a reply to a message in another chat or topic, of which Quote has the words.
	ReplyElsewhere *struct {
		Origin Origin `json:"origin"`
	} `json:"external_reply"`
	Quote struct {
		Text string `json:"text"`
	} `json:"quote"`

	Text            string          `json:"text"`
	Entities        []markdown.Span `json:"entities"`
	Caption         string          `json:"caption"`
	CaptionEntities []markdown.Span `json:"caption_entities"`

	Photo    []File `json:"photo"` // the same image in several sizes
	Document *File  `json:"document"`
	Voice    *File  `json:"voice"`
	Audio    *File  `json:"audio"`
	Video    *File  `json:"video"`

	// Of these, only their presence matters.
	Animation    *struct{} `json:"animation"`
	Sticker      *struct{} `json:"sticker"`
	VideoNote    *struct{} `json:"video_note"`
	Location     *struct{} `json:"location"`
	Contact      *struct{} `json:"contact"`
	Poll         *struct{} `json:"poll"`
	Dice         *struct{} `json:"dice"`
	Game         *struct{} `json:"game"`
	Story        *struct{} `json:"story"`
	Checklist    *struct{} `json:"checklist"`
	PaidMedia    *struct{} `json:"paid_media"`
	Rich         *struct{} `json:"rich_message"`
	TopicCreated *struct{} `json:"forum_topic_created"`

	MigrateTo   int64 `json:"migrate_to_chat_id"`
	MigrateFrom int64 `json:"migrate_from_chat_id"`
}

// An Origin is who first wrote a message. One of its fields is set.
type Origin struct {
	User       User   `json:"sender_user"`
	HiddenUser string `json:"sender_user_name"`
	Group      Chat   `json:"sender_chat"`
	Channel    Chat   `json:"chat"`
}

// Name is what Telegram shows after "Forwarded from".
func (o Origin) Name() string {
	return cmp.Or(o.User.Name(), o.HiddenUser, o.Group.Title, o.Channel.Title)
}

// A File is stored at Telegram.
type File struct {
	ID    string `json:"file_id"`
	Name  string `json:"file_name"`
	MIME  string `json:"mime_type"`
	Size  int64  `json:"file_size"`
	Width int    `json:"width"`
}
