package slack

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	sdk "github.com/slack-go/slack"

	"errand/gateways"
)

// MaxUpload is Slack's limit on a file, in bytes.
const MaxUpload = 1 << 30

func fileName(file *gateways.File) string { return cmp.Or(file.Name, "file") }

func checkSize(name string, size int64) error {
	if size < 1 || size > MaxUpload {
		return refuse(fmt.Sprintf("%s has %d bytes.", name, size), "Slack takes files from 1 byte to 1 GB.")
	}
	return nil
}

func (c *Client) upload(ctx context.Context, to gateways.Place, file *gateways.File) error {
	name := fileName(file)
	if err := checkSize(name, file.Size); err != nil {
		return err
	}
	return c.attempt(ctx, botToken, transferTimeout, func(ctx context.Context) error {
		_, err := c.bot.UploadFileContext(ctx, sdk.UploadFileParameters{
			Channel: to.Chat, ThreadTimestamp: to.Thread,
			Filename: name, Title: name, FileSize: int(file.Size), Reader: file.Content,
		})
		return err
	})
}

// File describes a file that was shared with the bot.
func (c *Client) File(ctx context.Context, id string) (*sdk.File, error) {
	return read(ctx, c, func(ctx context.Context) (*sdk.File, error) {
		file, _, _, err := c.bot.GetFileInfoContext(ctx, id, 1, 1)
		return file, err
	})
}

// Download streams a file. The library sends the token to Slack's own hosts only.
func (c *Client) Download(ctx context.Context, id string) (io.ReadCloser, error) {
	file, err := c.File(ctx, id)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	reader, writer := io.Pipe()
	go func() {
		writer.CloseWithError(c.attempt(ctx, botToken, transferTimeout, func(ctx context.Context) error {
			return c.bot.GetFileContext(ctx, cmp.Or(file.URLPrivateDownload, file.URLPrivate), writer)
		}))
	}()
	body := &download{bufio.NewReader(reader), reader, cancel}
	// The first byte tells a refusal from a download.
	if _, err := body.Peek(1); err != nil && !errors.Is(err, io.EOF) {
		body.Close()
		return nil, err
	}
	return body, nil
}

type download struct {
	*bufio.Reader
	pipe   io.Closer
	cancel context.CancelFunc
}

func (d *download) Close() error {
	d.cancel()
	return d.pipe.Close()
}
