package daemon

import (
	"log/slog"
	"net"
	"net/http"
	"time"

	"errand/platform/google"
)

const defaultListen = "127.0.0.1:8420"

// Console is the daemon's own web server.
type Console struct {
	Listen *string `yaml:"listen"` // "" turns it off
}

func (c Console) address() string {
	if c.Listen == nil {
		return defaultListen
	}
	return *c.Listen
}

// listen serves the end of a sign-in by redirect. If it cannot, people can still paste the address back.
func (b *Bot) listen() (stop func()) {
	address := b.config.Console.address()
	if b.config.PublicURL == "" || address == "" || !b.config.Platform.Google.Enabled() {
		return func() {}
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		slog.Error("sign-ins cannot complete by redirect until console.listen names a free address", "error", err)
		return func() {}
	}
	slog.Info("listening", "address", listener.Addr())
	routes := http.NewServeMux()
	routes.Handle("GET "+google.CallbackPath, b.google.Callback())
	server := &http.Server{Handler: routes, ReadTimeout: 10 * time.Second, IdleTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // it ends only by Close
	return func() { _ = server.Close() }
}
