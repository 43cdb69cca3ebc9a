package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"

	"errand/gateways"
	"errand/internal/files"
	"errand/internal/lanes"
	"errand/internal/markdown"
	"errand/skills"
)

const (
	maxPictureBytes = 10 << 20
	downloadTries   = 3
	downloadTimeout = 5 * time.Minute
)

var pictureTypes = []string{"image/jpeg", "image/png", "image/gif", "image/webp"}

// An upload is an attachment with what the message around it tells.
type upload struct {
	gateways.Attachment
	passedOn bool // someone else may have made it
	alone    bool // no words say what to do with it
}

// addFile takes in an upload, or tells the person why it cannot.
func (h *hearing) addFile(ctx context.Context, file upload) {
	if err := h.takeIn(ctx, file); err != nil && ctx.Err() == nil {
		what := markdown.Literal(file.Name)
		if file.Voice {
			what = "that voice note"
		}
		h.notify("file:"+file.Ref, fmt.Sprintf("I cannot read %s. %v", what, err))
	}
}

func (h *hearing) takeIn(ctx context.Context, upload upload) error {
	if upload.Voice && h.Transcriber == nil {
		return &skills.Problem{What: "No transcription is set up.", Fix: "An owner can set `transcription.model` in the config."}
	}
	file, err := h.download(ctx, upload.Attachment)
	if err != nil {
		return err
	}
	if upload.Voice {
		return h.transcribe(ctx, file, upload.passedOn)
	}
	label := fmt.Sprintf("File %s: %s, %d bytes", file.Handle, file.Name, file.Size)
	head, err := io.ReadAll(io.LimitReader(files.Content(h.DB, file), 512))
	if err != nil {
		return err
	}
	// Providers refuse an image whose bytes are not of the type that is claimed.
	if file.MIME = http.DetectContentType(head); slices.Contains(pictureTypes, file.MIME) {
		if file.Size > maxPictureBytes {
			h.addOutside(label+", too large to show", "")
			return &skills.Problem{What: fmt.Sprintf("Images can have at most %d MB.", maxPictureBytes>>20), Fix: "Send a smaller one."}
		}
		if fit := min(maxPictures, max(1, h.messageBytes(1)/pictureBytes)); len(h.entry.Pictures) >= fit {
			h.addOutside(label+", not shown", "")
			return &skills.Problem{What: fmt.Sprintf("One message can show the model %d, of at most %d, at this `llm.context_tokens`.", fit, maxPictures), Fix: "Send the other images separately."}
		}
		h.entry.Pictures = append(h.entry.Pictures, file)
		h.addOutside(label, "")
		return nil
	}
	content, err := h.Reader.Read(ctx, file, files.Content(h.DB, file))
	if err == nil {
		h.addOutside(label, files.Page(file, content, 0, min(h.share, files.MaxPage)))
		return nil
	}
	h.addOutside(label+", which you cannot read, but tools can pass on: "+err.Error(), "")
	if errors.Is(err, files.ErrNotText) && !upload.alone {
		return nil
	}
	return err
}

func (h *hearing) transcribe(ctx context.Context, file skills.File, passedOn bool) error {
	words, err := h.Transcriber.Transcribe(ctx, file.Name, file.MIME, files.Content(h.DB, file))
	switch {
	case err != nil:
		return err
	case words == "":
		return &skills.Problem{What: "I heard no words in it.", Fix: "Try again, or type it."}
	case passedOn:
		h.addOutside("Voice note, passed on", h.folder().Cap("transcript.txt", words, h.share))
	default:
		h.addBlock("Voice note", "")
		h.addWords(words)
	}
	return nil
}

func (h *hearing) download(ctx context.Context, attachment gateways.Attachment) (skills.File, error) {
	if attachment.Stored {
		file, _, err := h.folder().Open(ctx, attachment.Ref)
		return file, err
	}
	gateway := h.Gateways[h.Conversation.Place.Gateway]
	if gateway == nil {
		return skills.File{}, &skills.Problem{What: "Its gateway is no longer set up."}
	}
	if attachment.Size > files.MaxSize {
		return skills.File{}, files.ErrTooLarge
	}
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	return backoff.Retry(ctx, func() (skills.File, error) {
		content, err := gateway.Download(ctx, attachment)
		if err != nil {
			return skills.File{}, err
		}
		defer content.Close()
		file, err := h.folder().Save(ctx, attachment.Name, attachment.MIME, content)
		if errors.Is(err, files.ErrTooLarge) {
			err = backoff.Permanent(err)
		}
		return file, err
	}, backoff.WithBackOff(lanes.Backoff()), backoff.WithMaxTries(downloadTries))
}
