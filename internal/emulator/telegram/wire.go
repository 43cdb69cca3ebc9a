package telegram

import (
	"regexp"
	"strconv"
	"sync"
	"unicode/utf16"
)

type user struct {
	ID        int64  `json:"id"`
	IsBot     bool   `json:"is_bot"`
	FirstName string `json:"first_name"`
	Username  string `json:"username,omitempty"`
	ReadsAll  bool   `json:"can_read_all_group_messages,omitempty"`
}

type chat struct {
	ID        int64  `json:"id"`
	Type      string `json:"type"`
	Title     string `json:"title,omitempty"`
	FirstName string `json:"first_name,omitempty"`
	IsForum   bool   `json:"is_forum,omitempty"`
}

type message struct {
	ID              int64     `json:"message_id"`
	ThreadID        int64     `json:"message_thread_id,omitempty"`
	IsTopic         bool      `json:"is_topic_message,omitempty"`
	From            user      `json:"from"`
	SenderChat      *chat     `json:"sender_chat,omitempty"`
	Date            int64     `json:"date"`
	Chat            chat      `json:"chat"`
	ForwardOrigin   *origin   `json:"forward_origin,omitempty"`
	ReplyTo         *message  `json:"reply_to_message,omitempty"`
	MediaGroupID    string    `json:"media_group_id,omitempty"`
	Text            string    `json:"text,omitempty"`
	Entities        []entity  `json:"entities,omitempty"`
	Caption         string    `json:"caption,omitempty"`
	CaptionEntities []entity  `json:"caption_entities,omitempty"`
	Photo           []file    `json:"photo,omitempty"`
	Document        *file     `json:"document,omitempty"`
	Voice           *file     `json:"voice,omitempty"`
	TopicCreated    *topic    `json:"forum_topic_created,omitempty"`
	MigrateTo       int64     `json:"migrate_to_chat_id,omitempty"`
	MigrateFrom     int64     `json:"migrate_from_chat_id,omitempty"`
	Keyboard        *keyboard `json:"reply_markup,omitempty"`
}

type origin struct {
	Type string `json:"type"`
	Date int64  `json:"date"`
	Name string `json:"sender_user_name"`
}

type topic struct {
	Name      string `json:"name"`
	IconColor int    `json:"icon_color"`
}

type entity struct {
	Type     string `json:"type"`
	Offset   int    `json:"offset"`
	Length   int    `json:"length"`
	URL      string `json:"url,omitempty"`
	Language string `json:"language,omitempty"`
}

type file struct {
	ID       string `json:"file_id"`
	UniqueID string `json:"file_unique_id"`
	Size     int    `json:"file_size"`
	Name     string `json:"file_name,omitempty"`
	MIME     string `json:"mime_type,omitempty"`
	Path     string `json:"file_path,omitempty"`
	Width    int    `json:"width,omitempty"`
	Height   int    `json:"height,omitempty"`
	Duration int    `json:"duration,omitempty"`
}

type keyboard struct {
	Rows [][]button `json:"inline_keyboard"`
}

type button struct {
	Text string `json:"text"`
	Data string `json:"callback_data"`
}

type callbackQuery struct {
	ID           string  `json:"id"`
	From         user    `json:"from"`
	Message      message `json:"message"`
	ChatInstance string  `json:"chat_instance"`
	Data         string  `json:"data"`
}

func id(n int64) string { return strconv.FormatInt(n, 10) }

// number is zero for an empty id.
func number(id string) int64 {
	n, _ := strconv.ParseInt(id, 10, 64)
	return n
}

func units(text string) []uint16 { return utf16.Encode([]rune(text)) }

var marked = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[^\w/@])(/\w+(?:@\w+)?|@\w{4,})`)
})

// findEntities marks commands and mentions, as Telegram does in what people type.
func findEntities(text string) (found []entity) {
	for _, match := range marked().FindAllStringSubmatchIndex(text, -1) {
		start, end := match[2], match[3]
		kind := "mention"
		if text[start] == '/' {
			kind = "bot_command"
		}
		found = append(found, entity{Type: kind, Offset: len(units(text[:start])), Length: end - start})
	}
	return found
}
