package discord

import (
	"strconv"
	"time"
)

// An id holds its time of creation, in milliseconds since epoch, above idShift other bits.
const (
	epoch   = 1420070400000
	idShift = 22
)

// IsID reports whether text has the form of a Discord id.
func IsID(text string) bool { return number(text) >= 1<<idShift }

// Newer reports whether a was made after b. The empty id is the oldest.
func Newer(a, b string) bool { return number(a) > number(b) }

// Newest returns the id that was made last.
func Newest(a, b string) string {
	if Newer(a, b) {
		return a
	}
	return b
}

// IDBefore returns the last id that Discord could make before the millisecond of a time on its own clock.
func IDBefore(t time.Time) string {
	return strconv.FormatUint(uint64(max(t.UnixMilli()-epoch, 1))<<idShift-1, 10)
}

// Clock turns a time on this machine's clock into one on Discord's, as of its last response.
func (c *Client) Clock(t time.Time) time.Time { return t.Add(time.Duration(c.skew.Load())) }

func number(id string) uint64 {
	n, err := strconv.ParseUint(id, 10, 64)
	if err != nil {
		return 0
	}
	return n
}
