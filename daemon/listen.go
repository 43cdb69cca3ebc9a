package daemon

import (
	"cmp"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"errand/internal/routines"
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

func (c Config) hookURL() string {
	if c.Console.address() == "" {
		return ""
	}
	return strings.TrimSuffix(cmp.Or(c.PublicURL, "http://"+c.Console.address()), "/") + routines.HookPath
}

// A listener serves webhooks and the end of a sign-in. It opens its port only once one of them needs it.
type listener struct {
	*Bot
	server *http.Server
	failed bool
}

func (l *listener) start() {
	address := l.config.Console.address()
	if l.server != nil || address == "" {
		return
	}
	socket, err := net.Listen("tcp", address)
	if err != nil {
		if !l.failed {
			slog.Error("webhooks and sign-ins by redirect are off until console.listen names a free address", "error", err)
		}
		l.failed = true
		return
	}
	routes := http.NewServeMux()
	routes.HandleFunc("POST "+routines.HookPath+"{id}", l.scheduler.Webhooks)
	if l.config.Platform.Google.Enabled() {
		routes.Handle("GET "+google.CallbackPath, l.google.Callback())
	}
	server := &http.Server{Handler: routes, ReadTimeout: 30 * time.Second, IdleTimeout: time.Minute}
	l.server = server
	go func() { _ = server.Serve(socket) }() // it ends only by Close
	slog.Info("listening", "address", socket.Addr())
}

func (l *listener) stop() {
	if l.server != nil {
		_ = l.server.Close()
	}
}
