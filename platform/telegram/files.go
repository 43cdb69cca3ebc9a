package telegram

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"unicode"

	tgbotapi "github.com/go-telegram-bot-api/telegram-bot-api/v5"

	"errand/gateways"
	"errand/skills"
)

const (
	maxUpload = 50 << 20
	maxPhoto  = 10 << 20
)

// checkUpload refuses what Telegram would, before the bytes travel.
func checkUpload(name string, size int64) error {
	switch {
	case size == 0:
		return &skills.Problem{What: fmt.Sprintf("%s is empty, and Telegram takes no empty file.", name)}
	case size > maxUpload:
		return &skills.Problem{What: fmt.Sprintf("%s is over Telegram's limit of 50 MB.", name), Fix: "Split it, or share a link to it."}
	}
	return nil
}

// sendFile falls back to a document: Telegram refuses very long images, and people can forbid voice notes.
func (c *Client) sendFile(ctx context.Context, args params, file gateways.File, sent any) error {
	name := strings.Map(printable, cmp.Or(file.Name, "file"))
	if err := checkUpload(name, file.Size); err != nil {
		return &gateways.SendError{Err: err}
	}
	upload := func(method, field string, content io.Reader) error {
		// The library would close a reader that it can, but this one is the caller's.
		data := tgbotapi.FileReader{Name: name, Reader: struct{ io.Reader }{content}}
		return c.request(ctx, fileTimeout, method, args, sent, tgbotapi.RequestFile{Name: field, Data: data})
	}
	content := file.Content
	if method, field := nativeForm(file); method != "" {
		data, err := io.ReadAll(content)
		if err != nil {
			return fmt.Errorf("read %s: %w", name, err)
		}
		if err := upload(method, field, bytes.NewReader(data)); !failedFor(err, gateways.Refused) {
			return err
		}
		content = bytes.NewReader(data)
	}
	return upload("sendDocument", "document", content)
}

// printable keeps a file's name fit for the header that it travels in.
func printable(r rune) rune {
	if unicode.IsControl(r) {
		return '_'
	}
	return r
}

// nativeForm names the method for a file that Telegram can show as more than a document.
func nativeForm(file gateways.File) (method, field string) {
	mime, _, _ := strings.Cut(file.MIME, ";")
	switch mime {
	case "audio/mpeg", "audio/mp3", "audio/ogg", "audio/opus", "audio/mp4", "audio/x-m4a":
		if file.Voice {
			return "sendVoice", "voice"
		}
	case "image/jpeg", "image/png", "image/webp":
		if file.Size <= maxPhoto {
			return "sendPhoto", "photo"
		}
	}
	return "", ""
}

// Download opens a file that someone sent. Its Ref is Telegram's file id.
func (c *Client) Download(ctx context.Context, file gateways.Attachment) (io.ReadCloser, error) {
	var found struct {
		Path string `json:"file_path"`
	}
	if err := c.call(ctx, "getFile", params{"file_id": file.Ref}, &found); says(err, "file is too big") {
		return nil, &gateways.SendError{Err: &skills.Problem{
			What: fmt.Sprintf("%s is over the 20 MB that Telegram lets a bot download.", file.Name),
			Fix:  "Send a smaller file, or a link to it.",
		}}
	} else if err != nil {
		return nil, err
	}

	ctx, cancel := context.WithTimeout(ctx, fileTimeout)
	exchange := &exchange{ctx: ctx}
	body, err := exchange.get(c.config.APIURL + "/file/bot" + c.config.Token + "/" + found.Path)
	if err != nil {
		defer cancel()
		return nil, c.noAnswer(ctx, exchange.status, err)
	}
	return download{body, cancel}, nil
}

func (e *exchange) get(url string) (io.ReadCloser, error) {
	request, err := http.NewRequest(http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := e.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		response.Body.Close()
		return nil, errors.New(response.Status)
	}
	return response.Body, nil
}

// A download keeps its deadline until it is closed.
type download struct {
	io.ReadCloser
	cancel context.CancelFunc
}

func (d download) Close() error {
	defer d.cancel()
	return d.ReadCloser.Close()
}
