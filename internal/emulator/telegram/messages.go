package telegram

import (
	"cmp"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"errand/internal/emulator"
)

const maxTextUnits = 4096

var entityTypes = []string{
	"bold", "italic", "underline", "strikethrough", "spoiler", "code", "pre", "blockquote", "expandable_blockquote",
	"text_link", "mention", "hashtag", "cashtag", "bot_command", "url", "email", "phone_number",
}

// content is the part of a text message that its sender chooses.
type content struct {
	text     string
	entities []entity
	keyboard *keyboard
}

func readContent(r *request) (c content, failed *failure) {
	c.text = r.args["text"]
	if failed := cmp.Or(r.decode("entities", &c.entities), r.decode("reply_markup", &c.keyboard)); failed != nil {
		return c, failed
	}
	text := units(c.text)
	switch {
	case r.args["parse_mode"] != "":
		return c, invalid("parse_mode is not emulated: send entities")
	case len(text) > maxTextUnits:
		return c, invalid("message is too long")
	}
	for _, e := range c.entities {
		if failed := e.check(text); failed != nil {
			return c, failed
		}
	}
	return c, c.keyboard.check()
}

func (e entity) check(text []uint16) *failure {
	end := e.Offset + e.Length
	splitsPair := func(at int) bool { return at < len(text) && text[at] >= 0xDC00 && text[at] <= 0xDFFF }
	switch {
	case !slices.Contains(entityTypes, e.Type):
		return invalid("can't parse MessageEntity: Unsupported type specified")
	case e.Type == "text_link" && e.URL == "":
		return invalid(`can't parse MessageEntity: Can't find field "url"`)
	case e.Offset < 0 || e.Length <= 0 || end > len(text):
		return invalid("entity beginning at UTF-16 offset %d ends after the end of the text", e.Offset)
	case splitsPair(e.Offset) || splitsPair(end):
		return invalid("entity beginning at UTF-16 offset %d begins or ends in a middle of a UTF-16 symbol", e.Offset)
	}
	return nil
}

func (k *keyboard) check() *failure {
	if k == nil {
		return nil
	}
	for _, row := range k.Rows {
		for _, b := range row {
			if b.Text == "" || b.Data == "" || len(b.Data) > 64 {
				return invalid("BUTTON_DATA_INVALID")
			}
		}
	}
	return nil
}

// readMessage is readContent for a message that must have text, and must not fetch its links:
// a preview would carry a link's data to its host without anyone's click.
func readMessage(r *request) (content, *failure) {
	var previews struct {
		Disabled bool `json:"is_disabled"`
	}
	c, failed := readContent(r)
	switch failed = cmp.Or(failed, r.decode("link_preview_options", &previews)); {
	case failed != nil:
		return c, failed
	case strings.TrimSpace(c.text) == "":
		return c, invalid("message text is empty")
	case !previews.Disabled:
		return c, invalid("link previews are not emulated: turn them off")
	}
	return c, nil
}

// botMessage starts the message that a request sends.
func (s *Server) botMessage(r *request) (*message, *failure) {
	var reply struct {
		ID       int64 `json:"message_id"`
		Optional bool  `json:"allow_sending_without_reply"`
	}
	in, failed := s.chatOf(r)
	if failed = cmp.Or(failed, r.decode("reply_parameters", &reply)); failed != nil {
		return nil, failed
	}
	if reply.ID != 0 && in.messages[reply.ID] == nil && !reply.Optional {
		return nil, refused("message to be replied not found")
	}
	return s.newMessage(in, botUser, r.int("message_thread_id"), reply.ID), nil
}

func (s *Server) sendMessage(r *request) (any, *failure) {
	fault := s.board.NextFault()
	switch fault {
	case emulator.Throttle:
		return nil, &failure{
			Code: http.StatusTooManyRequests, Description: "Too Many Requests: retry after 1", Parameters: parameters{RetryAfter: 1},
		}
	case emulator.ServerError:
		return nil, badGateway
	case emulator.DropRequest:
		return nil, hangUp
	case emulator.RefuseMarkup:
		return nil, refused("can't parse entities: Can't find end of the entity starting at byte offset 0")
	}
	c, failed := readMessage(r)
	if failed != nil {
		return nil, failed
	}
	m, failed := s.botMessage(r)
	if failed != nil {
		return nil, failed
	}
	m.Text, m.Entities, m.Keyboard = c.text, c.entities, c.keyboard
	s.show(m)
	if fault == emulator.DropResponse {
		return nil, hangUp
	}
	return *m, nil
}

func (s *Server) editMessageText(r *request) (any, *failure) {
	c, badContent := readMessage(r)
	in, failed := s.chatOf(r)
	if failed = cmp.Or(badContent, failed); failed != nil {
		return nil, failed
	}
	m := in.messages[r.int("message_id")]
	switch {
	case m == nil:
		return nil, refused("message to edit not found")
	case m.From.ID != botID:
		return nil, invalid("message can't be edited")
	case m.Text == "":
		return nil, invalid("there is no text in the message to edit")
	case reflect.DeepEqual(c, content{m.Text, m.Entities, m.Keyboard}):
		return nil, refused("message is not modified: specified new message content and reply markup " +
			"are exactly the same as a current content and reply markup of the message")
	}
	m.Text, m.Entities, m.Keyboard = c.text, c.entities, c.keyboard
	s.board.Edit(id(in.ID), id(m.ID), m.fill)
	return *m, nil
}

func (s *Server) deleteMessage(r *request) (any, *failure) {
	in, failed := s.chatOf(r)
	if failed != nil {
		return nil, failed
	}
	m := in.messages[r.int("message_id")]
	switch {
	case m == nil:
		return nil, refused("message to delete not found")
	case m.From.ID != botID && in.Type != "private", s.now().Unix()-m.Date > 48*60*60:
		return nil, refused("message can't be deleted")
	}
	delete(in.messages, m.ID)
	s.board.Delete(id(in.ID), id(m.ID))
	return true, nil
}

func (s *Server) sendMessageDraft(r *request) (any, *failure) {
	c, badContent := readContent(r)
	in, failed := s.chatOf(r)
	switch failed = cmp.Or(badContent, failed); {
	case failed != nil:
		return nil, failed
	case in.Type != "private":
		return nil, invalid("TEXTDRAFT_PEER_INVALID")
	case r.int("draft_id") == 0:
		return nil, invalid("RANDOM_ID_INVALID")
	}
	s.board.Preview(emulator.Room{Chat: id(in.ID), Thread: r.args["message_thread_id"]}, c.text)
	return true, nil
}

func (s *Server) sendChatAction(r *request) (any, *failure) {
	in, failed := s.chatOf(r)
	if failed != nil {
		return nil, failed
	}
	if !slices.Contains([]string{"typing", "upload_photo", "upload_document", "record_voice", "upload_voice"}, r.args["action"]) {
		return nil, invalid("wrong parameter action in request")
	}
	s.board.Type(emulator.Room{Chat: id(in.ID)})
	return true, nil
}
