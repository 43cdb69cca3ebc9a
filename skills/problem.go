package skills

import "errors"

// A Problem is an error that names its cause and its fix in words fit for a chat.
// People and the model see What and Fix; Cause goes only to the log.
type Problem struct {
	What  string
	Fix   string
	Cause error
}

func (p *Problem) Error() string {
	if p.Fix == "" {
		return p.What
	}
	return p.What + " " + p.Fix
}

func (p *Problem) Unwrap() error { return p.Cause }

// ErrUnclear, anywhere in an error's chain, says that the action may have taken effect:
// the request left, and a timeout, a cut connection or a 5xx came back.
var ErrUnclear = errors.New("the outcome is unclear")

// A Finding is one line of `bot check`.
type Finding struct {
	Level Level
	What  string
	Fix   string
}

// Level grades a Finding.
type Level int

const (
	Fine    Level = iota
	Warning       // works, but something that users expect will not
	Broken
)

// Failed turns an error into a Broken finding.
func Failed(err error) Finding {
	if p, ok := errors.AsType[*Problem](err); ok {
		return Finding{Level: Broken, What: p.What, Fix: p.Fix}
	}
	return Finding{Level: Broken, What: err.Error()}
}
