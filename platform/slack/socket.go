package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	sdk "github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"

	"errand/internal/httpx"
)

var errSocketClosed = errors.New("the socket to Slack closed")

// A Listener gets what a socket brings, in order. Its methods must not block.
// Slack sends a message again unless ack is called.
type Listener interface {
	Hello()
	Message(m *Message, ack func())
	Click(click Click, ack func())
}

// A Click is a press of one of the bot's buttons.
type Click struct {
	TS, User, Value         string
	Chat, Thread, MessageID string
}

// Listen holds one Socket Mode connection, and always ends with an error.
func (c *Client) Listen(ctx context.Context, to Listener) error {
	if err := c.checkForm(appToken); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	api := c.api("")
	sdk.OptionHTTPClient(&singleUse{})(api)
	socket := socketmode.New(api, socketmode.OptionPingInterval(c.pingTimeout))
	// Nobody waits for this goroutine: a handshake in progress does not heed ctx.
	ended := make(chan error, 1)
	go func() { ended <- socket.RunContext(ctx) }()

	noHello := time.After(callTimeout)
	for {
		var event socketmode.Event
		select {
		case <-ctx.Done():
			return ctx.Err()
		case err := <-ended:
			return c.explain(appToken, err)
		case <-noHello:
			return errors.New("the socket to Slack did not open in time")
		case event = <-socket.Events:
		}
		request := event.Request
		switch data := event.Data.(type) {
		case *sdk.ConnectionErrorEvent:
			return c.explain(appToken, data.ErrorObj)
		case *sdk.ConnectingEvent:
			if data.ConnectionCount > 0 {
				return errSocketClosed
			}
		case *socketmode.ErrorBadMessage:
			// The library could not decode all of it, but the part that we need may be sound.
			_ = json.Unmarshal(data.Message, &request)
		}
		switch {
		case request == nil:
		case request.Type == socketmode.RequestTypeHello:
			noHello = nil
			if request.NumConnections > 1 {
				slog.Warn("The Slack app has more than one socket open; if another program uses its token, the two split the messages")
			}
			to.Hello()
		case request.EnvelopeID != "":
			// An ack that fails means that the socket is gone, and Slack retries.
			dispatch(request.Payload, to, func() { _ = socket.AckCtx(ctx, request.EnvelopeID, nil) })
		}
	}
}

// singleUse lets the library open one socket, which keeps it from redialling behind the caller's back.
type singleUse struct{ used atomic.Bool }

func (s *singleUse) Do(request *http.Request) (*http.Response, error) {
	if s.used.Swap(true) {
		return nil, errSocketClosed
	}
	return httpx.Client.Do(request)
}

type payload struct {
	Type  string `json:"type"`
	Event struct {
		Message
		// A person's words are all in the text, so blocks that cannot be decoded need not cost the message.
		Blocks json.RawMessage `json:"blocks"`
	} `json:"event"`

	User      struct{ ID string } `json:"user"`
	Container sdk.Container       `json:"container"`
	Message   struct {
		Thread string `json:"thread_ts"`
	} `json:"message"`
	Actions []struct {
		Value string `json:"value"`
		TS    string `json:"action_ts"`
	} `json:"actions"`
}

func dispatch(raw json.RawMessage, to Listener, ack func()) {
	var p payload
	err := json.Unmarshal(raw, &p)
	switch m := &p.Event.Message; {
	case m.Type == "message" || m.Type == "app_mention" && m.Edited == nil:
		if _, oneField := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !oneField || m.Channel == "" || m.Timestamp == "" {
			slog.Warn("A Slack message could not be decoded", "chat", m.Channel, "ts", m.Timestamp)
			break
		}
		to.Message(m, ack)
		return
	case p.Type == "block_actions" && len(p.Actions) > 0 && p.Actions[0].Value != "":
		click := Click{
			TS: p.Actions[0].TS, Value: p.Actions[0].Value, User: p.User.ID,
			Chat: p.Container.ChannelID, MessageID: p.Container.MessageTs,
		}
		if thread := cmp.Or(p.Container.ThreadTs, p.Message.Thread); thread != click.MessageID {
			click.Thread = thread
		}
		to.Click(click, ack)
		return
	}
	ack()
}
