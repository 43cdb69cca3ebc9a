package discord

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"mime/multipart"
	"net/http"
	"slices"
	"strings"
	"unicode/utf16"

	"errand/internal/emulator"
)

const maxFile = 10 << 20

// A draft is the body of a request that creates or edits a message. An edit keeps what is nil.
type draft struct {
	Content         *string      `json:"content"`
	Flags           *int         `json:"flags"`
	Components      *[]component `json:"components"`
	Nonce           string       `json:"nonce"`
	EnforceNonce    bool         `json:"enforce_nonce"`
	AllowedMentions *struct {
		Parse []string `json:"parse"`
		Roles []string `json:"roles"`
	} `json:"allowed_mentions"`
	Reference *struct {
		MessageID       string `json:"message_id"`
		FailIfNotExists *bool  `json:"fail_if_not_exists"`
	} `json:"message_reference"`
	Attachments []struct {
		ID       json.Number `json:"id"`
		Filename string      `json:"filename"`
		Duration float64     `json:"duration_secs"`
		Waveform []byte      `json:"waveform"`
	} `json:"attachments"`
}

func tooLarge() *refusal {
	return &refusal{status: http.StatusRequestEntityTooLarge, Code: 40005, Message: "Request entity too large", violation: true}
}

func (r *request) parseForm(raw []byte, boundary string) *refusal {
	r.uploads = map[string]emulator.File{}
	form := multipart.NewReader(bytes.NewReader(raw), boundary)
	for {
		part, err := form.NextPart()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return invalid("%v", err)
		}
		data, err := io.ReadAll(part)
		switch name := part.FormName(); {
		case err != nil:
			return invalid("%v", err)
		case name == "payload_json":
			r.payload = data
		case !strings.HasPrefix(name, "files[") || part.FileName() == "" || len(r.uploads) == 10:
			return invalid("the part %q is not one of ten named files", name)
		case len(data) > maxFile:
			return tooLarge()
		default:
			r.uploads[name] = emulator.File{Name: part.FileName(), MIME: part.Header.Get("Content-Type"), Data: data}
		}
	}
}

func units(text string) int { return len(utf16.Encode([]rune(text))) }

// applyTo decodes the request's draft and writes it into a message.
func (r *request) applyTo(m *message, settableFlags int) (draft, *refusal) {
	var d draft
	if err := json.Unmarshal(r.payload, &d); err != nil {
		return d, invalid("%v", err)
	}
	if d.Content != nil {
		if units(*d.Content) > 2000 {
			return d, invalid("content must be 2000 or fewer in length")
		}
		m.Content = strings.TrimSpace(*d.Content)
	}
	if d.Flags != nil {
		if *d.Flags&^settableFlags != 0 {
			return d, invalid("flags %d cannot be set", *d.Flags)
		}
		m.Flags = *d.Flags
	}
	if d.Components != nil {
		m.Components = *d.Components
	}
	if len(d.Nonce) > 25 {
		return d, invalid("nonce must be 25 or fewer characters long")
	}
	if m.Content == "" && len(m.Components)+len(m.Attachments)+len(r.uploads) == 0 {
		return d, violation(50006, "Cannot send an empty message")
	}
	return d, checkButtons(m.Components)
}

func checkButtons(rows []component) *refusal {
	var seen []string
	for _, row := range rows {
		if len(rows) > 5 || row.Type != 1 || len(row.Components) < 1 || len(row.Components) > 5 {
			return invalid("components must be up to 5 rows of 1 to 5 buttons")
		}
		for _, b := range row.Components {
			switch {
			case b.Type != 2 || b.Style < 1 || b.Style > 4:
				return invalid("a button needs type 2 and a style")
			case b.Label == "" || units(b.Label) > 80:
				return invalid("a label must be 1 to 80 in length")
			case b.CustomID == "" || units(b.CustomID) > 100 || slices.Contains(seen, b.CustomID):
				return invalid("a custom_id must be unique and 1 to 100 in length")
			}
			seen = append(seen, b.CustomID)
		}
	}
	return nil
}

// attach adds the uploads to a message.
func (s *Server) attach(m *message, d draft, uploads map[string]emulator.File) *refusal {
	if len(d.Attachments) != len(uploads) {
		return invalid("attachments must describe each of files[n]")
	}
	for _, described := range d.Attachments {
		file, found := uploads["files["+described.ID.String()+"]"]
		if !found {
			return invalid("attachment %s has no file", described.ID)
		}
		file.Name = cmp.Or(described.Filename, file.Name)
		a := s.keep(file)
		a.Duration, a.Waveform = described.Duration, described.Waveform
		m.Attachments = append(m.Attachments, a)
	}
	return nil
}

func checkVoice(m *message) *refusal {
	switch {
	case m.Content != "" || len(m.Components) > 0:
		return violation(50159, "Voice messages do not support additional content.")
	case len(m.Attachments) != 1 || !strings.HasPrefix(m.Attachments[0].ContentType, "audio/"):
		return violation(50160, "Voice messages must have a single audio attachment.")
	case m.Attachments[0].Duration <= 0 || len(m.Attachments[0].Waveform) == 0 || len(m.Attachments[0].Waveform) > 256:
		return violation(50161, "Voice messages must have supporting metadata.")
	}
	return nil
}

// pings reports whether the content notifies everyone or a role. Without allowed_mentions, it all counts.
func (d draft) pings(content string) bool {
	everyone := strings.Contains(content, "@everyone") || strings.Contains(content, "@here")
	roles := strings.Contains(content, "<@&")
	if allowed := d.AllowedMentions; allowed != nil {
		everyone = everyone && slices.Contains(allowed.Parse, "everyone")
		roles = roles && (slices.Contains(allowed.Parse, "roles") || len(allowed.Roles) > 0)
	}
	return everyone || roles
}
