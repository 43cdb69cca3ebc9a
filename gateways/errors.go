package gateways

import "time"

// A SendError says that the app certainly did not take the message, and why.
type SendError struct {
	Reason     Reason
	RetryAfter time.Duration // with Throttled
	MovedTo    string        // with Moved
	Err        error         // its text may be shown in a chat
}

func (e *SendError) Error() string { return e.Err.Error() }
func (e *SendError) Unwrap() error { return e.Err }

// Reason classes a SendError by what helps.
type Reason int

const (
	Refused      Reason = iota // nothing: blocked, no permission, too large, no such message
	Throttled                  // waiting
	BadMarkup                  // plain text
	Moved                      // the chat's new id
	LostThread                 // the chat itself
	Unauthorized               // a new token; the message is kept for it
)

// Fatal ends a gateway: reconnecting cannot help. Err names the fix.
type Fatal struct{ Err error }

func (e *Fatal) Error() string { return e.Err.Error() }
func (e *Fatal) Unwrap() error { return e.Err }
