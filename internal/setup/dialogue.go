package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"errand/skills"
)

var errGaveUp = &skills.Problem{What: "The set-up was not finished, and nothing was written.", Fix: "Run `bot init` again, or set the variables that the README names."}

// A dialogue asks questions. After its input ends, every answer is empty and err is set.
type dialogue struct {
	ctx context.Context
	in  *os.File
	out io.Writer
	err error
}

func newDialogue(ctx context.Context, in *os.File, out io.Writer) *dialogue {
	return &dialogue{ctx: ctx, in: in, out: out}
}

// Ask asks one question, and gives up when ctx ends. The end of the input is an empty answer.
func Ask(ctx context.Context, in *os.File, out io.Writer, question string) (string, error) {
	return newDialogue(ctx, in, out).ask(question, ""), ctx.Err()
}

// AskSecret is Ask, but keeps the answer off the screen.
func AskSecret(ctx context.Context, in *os.File, out io.Writer, question string) (string, error) {
	return newDialogue(ctx, in, out).secret(question), ctx.Err()
}

func (d *dialogue) say(format string, args ...any) { fmt.Fprintf(d.out, format+"\n", args...) }

func (d *dialogue) ask(question, standard string) string {
	if standard != "" {
		question += " [" + standard + "]"
	}
	return cmp.Or(d.read(question, d.line), standard)
}

func (d *dialogue) agrees(question string) bool {
	return strings.HasPrefix(strings.ToLower(d.ask(question+" (y/n)", "n")), "y")
}

// secret keeps the answer off the screen.
func (d *dialogue) secret(question string) string {
	fd := int(d.in.Fd())
	state, err := term.GetState(fd)
	if err != nil {
		return d.ask(question, "")
	}
	defer d.say("")
	defer func() { _ = term.Restore(fd, state) }() // after an interrupt too
	return d.read(question, func() ([]byte, error) { return term.ReadPassword(fd) })
}

func (d *dialogue) read(question string, read func() ([]byte, error)) string {
	if d.err != nil {
		return ""
	}
	fmt.Fprint(d.out, question, ": ")
	answers := make(chan []byte, 1)
	go func() {
		defer close(answers)
		if answer, err := read(); err == nil {
			answers <- answer
		}
	}()
	select {
	case answer, ok := <-answers:
		if ok {
			return strings.TrimSpace(string(answer))
		}
	case <-d.ctx.Done():
	}
	d.say("")
	d.err = errGaveUp
	return ""
}

// line reads no further than it must, since a chat may follow on the same input.
func (d *dialogue) line() (line []byte, err error) {
	for next := make([]byte, 1); ; line = append(line, next[0]) {
		if _, err = d.in.Read(next); errors.Is(err, io.EOF) && len(line) > 0 {
			return line, nil
		} else if err != nil || next[0] == '\n' {
			return line, err
		}
	}
}
