package discord

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/bwmarrin/discordgo"
	"github.com/gorilla/websocket"

	"errand/gateways"
	"errand/skills"
)

const intents = discordgo.IntentGuilds | discordgo.IntentGuildMessages | discordgo.IntentDirectMessages | discordgo.IntentMessageContent

// Listen identifies once, and hands each event to handle, in order and READY first, until ctx ends
// or the session does. Its error is a *gateways.Fatal where Discord would refuse the next one too.
func (c *Client) Listen(ctx context.Context, handle func(event string, data json.RawMessage)) error {
	// The socket closes with ctx. discordgo's own Close sleeps, and blocks while Open does.
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)

	var readies atomic.Int32
	broken := make(chan error, 1)
	session := c.newSession()
	session.Identify.Intents = intents
	session.Dialer = &websocket.Dialer{
		Proxy: http.ProxyFromEnvironment,
		NetDial: func(network, address string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			context.AfterFunc(ctx, func() { conn.Close() })
			return watchedConn{conn, c.readTimeout, broken}, nil
		},
	}
	session.AddHandler(func(*discordgo.Session, *discordgo.Disconnect) { end(errors.New("the Discord session ended")) })
	session.AddHandler(func(_ *discordgo.Session, event *discordgo.Event) {
		// discordgo identifies again by itself when Discord voids a session. Events are missing then.
		if event.Type == "READY" && readies.Add(1) > 1 {
			end(errors.New("the Discord session was replaced"))
		}
		if ctx.Err() == nil {
			handle(event.Type, event.RawData)
		}
	})

	opened := make(chan error, 1)
	go func() { opened <- session.Open() }()
	select {
	case err := <-opened:
		if err != nil {
			return c.explainClose(err)
		}
		if readies.Load() == 0 {
			return errors.New("the Discord gateway refused a new session")
		}
	case <-time.After(c.openTimeout): // Some opcodes deadlock Open, so that session is left behind.
		return errors.New("the Discord gateway did not start a session in time")
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	select {
	case err := <-broken:
		return fmt.Errorf("lost the connection to Discord: %w", err)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// A watchedConn puts a deadline on each read and reports the first that fails. discordgo does neither.
type watchedConn struct {
	net.Conn
	timeout time.Duration
	broken  chan<- error
}

func (w watchedConn) Read(p []byte) (n int, err error) {
	if err = w.SetReadDeadline(time.Now().Add(w.timeout)); err == nil {
		n, err = w.Conn.Read(p)
	}
	if err != nil {
		select {
		case w.broken <- err:
		default:
		}
	}
	return n, err
}

func (c *Client) explainClose(err error) error {
	switch {
	case websocket.IsCloseError(err, 4004):
		return &gateways.Fatal{Err: refusal{status: http.StatusUnauthorized}.explain()}
	case websocket.IsCloseError(err, 4014):
		return &gateways.Fatal{Err: noContentIntent()}
	case websocket.IsCloseError(err, 4010, 4011, 4012, 4013):
		return &gateways.Fatal{Err: &skills.Problem{
			What: fmt.Sprintf("Discord will not serve this bot (%s).", c.scrub(err.Error())),
			Fix:  "Update Errand, and keep the bot in fewer than 2,500 servers.",
		}}
	}
	return c.translate(err)
}

func noContentIntent() error {
	return &skills.Problem{
		What: "The Discord app lacks the message content intent.",
		Fix:  "Switch on Message Content Intent on the app's Bot page at https://discord.com/developers/applications, then restart.",
	}
}
