package extract

import (
	"strings"

	"errand/internal/text"
)

const (
	// maxHeld is how much text waits for the next heading. Past it, a blank line ends the section,
	// and past twice as much any line does, so that memory stays flat.
	maxHeld = 64 << 10
	// maxHeading tells a heading from a paragraph that was given a heading's style.
	maxHeading = 500
)

type heading struct {
	level int
	title string
}

// An outline gathers lines into sections by the headings between them.
type outline struct {
	emit emitter
	path []heading
	body strings.Builder
	bare bool // the last heading has had no text yet
}

func (o *outline) line(s string) error {
	o.body.WriteString(s)
	o.body.WriteByte('\n')
	if held := o.body.Len(); held > 2*maxHeld || held > maxHeld && s == "" {
		return o.flush()
	}
	return nil
}

func (o *outline) heading(level int, title string) error {
	if title = text.Line(title); title == "" || len(title) > maxHeading {
		return o.line(title)
	}
	if err := o.leave(level); err != nil {
		return err
	}
	o.path, o.bare = append(o.path, heading{level, title}), true
	return nil
}

func (o *outline) end() error { return o.leave(0) }

// leave ends the headings of this level and below. One with nothing under it becomes text, or it would be lost.
func (o *outline) leave(level int) error {
	if err := o.flush(); err != nil {
		return err
	}
	for len(o.path) > 0 && o.path[len(o.path)-1].level >= level {
		last := o.path[len(o.path)-1]
		o.path = o.path[:len(o.path)-1]
		if o.bare {
			o.body.WriteString(last.title)
			if err := o.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (o *outline) flush() error {
	body := o.body.String()
	o.body.Reset()
	if strings.TrimSpace(body) == "" {
		return nil
	}
	o.bare = false
	titles := make([]string, len(o.path))
	for i, above := range o.path {
		titles[i] = above.title
	}
	return o.emit(Section{Heading: strings.Join(titles, " > "), Text: body})
}
