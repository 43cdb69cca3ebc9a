package mcp

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"errand/internal/text"
	"errand/skills/sandbox"
)

// exitTime is how long a program may take to end after its input has.
const exitTime = time.Second

func (s *server) overStdio(l *link) (sdk.Transport, error) {
	job, err := s.job(l.life)
	if err != nil {
		return nil, err
	}
	if l.process, err = s.box.Start(l.life, job); err != nil {
		return nil, err
	}
	lines := bufio.NewScanner(l.process.Stdout)
	lines.Buffer(nil, maxMessage)
	return pipes{&sdk.IOTransport{Reader: io.NopCloser(&messages{lines: lines}), Writer: l.process.Stdin, MaxLineLength: -1}}, nil
}

// messages passes over the banners and log lines that servers print among their messages.
type messages struct {
	lines *bufio.Scanner
	rest  bytes.Buffer
}

func (m *messages) Read(into []byte) (int, error) {
	for m.rest.Len() == 0 {
		if !m.lines.Scan() {
			return 0, cmp.Or(m.lines.Err(), io.EOF)
		}
		if line := bytes.TrimSpace(m.lines.Bytes()); bytes.Contains(line, []byte(`"jsonrpc"`)) && json.Valid(line) {
			m.rest = *bytes.NewBuffer(append(bytes.Clone(line), '\n'))
		}
	}
	return m.rest.Read(into)
}

// pipes notes when a call leaves.
type pipes struct{ sdk.Transport }

func (p pipes) Connect(ctx context.Context) (sdk.Connection, error) {
	connection, err := p.Transport.Connect(ctx)
	return notingConnection{connection}, err
}

type notingConnection struct{ sdk.Connection }

func (c notingConnection) Write(ctx context.Context, message jsonrpc.Message) error {
	attemptOf(ctx).sent.Store(true)
	return c.Connection.Write(ctx, message)
}

// endProgram returns once the program is gone, with what is known of the reason.
func endProgram(process *sandbox.Process, cause error) (why, fix string) {
	_ = process.Stdin.Close()
	kill := time.AfterFunc(exitTime, func() { _ = process.Close() })
	exit := process.Wait()
	if endedItself := kill.Stop(); endedItself && exit != nil && !errors.Is(cause, errTimeout) {
		cause = exit
	}
	_ = process.Close()
	if why = cause.Error(); errors.Is(cause, bufio.ErrTooLong) {
		why = "a message was over the limit of 32 MB"
	}
	return why + lastWords(process.Stderr()), cmp.Or(grantHint(process.Blocked()), "An owner can check its command and env, and list the files that it needs under folders.")
}

func lastWords(stderr string) string {
	const most = 800
	if stderr = text.Line(stderr); stderr == "" {
		return ""
	}
	return ". It wrote: " + strings.ToValidUTF8(stderr[max(0, len(stderr)-most):], "")
}

func grantHint(blocked []string) string {
	if len(blocked) == 0 {
		return ""
	}
	return "The sandbox kept it from " + text.Clip(strings.Join(blocked, ", "), 300) + ". An owner can add that to its hosts in the config."
}
