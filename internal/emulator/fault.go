package emulator

import (
	"os"
	"path/filepath"
	"runtime"
)

// A Fault spoils one of the bot's attempts to post a message.
type Fault int

const (
	NoFault      Fault = iota
	Throttle           // 429, retry after a second
	ServerError        // 502, without effect
	DropRequest        // the connection closes, without effect
	DropResponse       // the message is posted, then the connection closes
	RefuseMarkup       // the app's error for markup that it cannot parse
)

// Fail queues faults for the next attempts to post, one each.
func (b *Board) Fail(faults ...Fault) {
	b.change(func() { b.faults = append(b.faults, faults...) })
}

// NextFault takes the fault that this attempt must act out.
func (b *Board) NextFault() (fault Fault) {
	b.change(func() {
		if len(b.faults) > 0 {
			fault, b.faults = b.faults[0], b.faults[1:]
		}
	})
	return fault
}

// Spec reads a vendor's API specification from ../shared/specs beside the checkout.
// Where that folder is absent it fails, and the emulators check requests by their own rules alone.
func Spec(name string) ([]byte, error) {
	_, source, _, _ := runtime.Caller(0)
	return os.ReadFile(filepath.Join(filepath.Dir(source), "..", "..", "..", "shared", "specs", name))
}
