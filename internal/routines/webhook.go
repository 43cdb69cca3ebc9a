package routines

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"time"

	"errand/internal/inbox"
	"errand/internal/people"
	"errand/internal/store"
	"errand/internal/text"
)

const (
	// HookPath is where Webhooks belongs, with the routine's number after it.
	HookPath     = "/hooks/"
	maxHookBytes = 256 << 10
)

var errBacklog = errors.New("too many calls are waiting")

func hash(secret string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(secret))) }

// Webhooks serves "POST /hooks/{id}". It answers 202 only once the call is on disk.
func (s *Scheduler) Webhooks(w http.ResponseWriter, request *http.Request) {
	id, _ := strconv.ParseInt(request.PathValue("id"), 10, 64) // what is no number finds nothing
	secret := cmp.Or(strings.TrimPrefix(request.Header.Get("Authorization"), "Bearer "), request.URL.Query().Get("token"))
	r, _, err := load(s.DB, id)
	if err == nil && (r.State == Deleted || !r.Webhook || subtle.ConstantTimeCompare([]byte(hash(secret)), []byte(r.secretHash)) != 1) {
		http.Error(w, "Send the routine's secret as Authorization: Bearer SECRET.", http.StatusUnauthorized)
		return
	}
	var role people.Role
	if err == nil {
		_, role, err = s.People.Find(s.DB, r.Creator)
	}
	if err == nil && (r.State != Active || role == people.Stranger) {
		http.Error(w, "The routine is paused, or its creator has left.", http.StatusConflict)
		return
	}
	body, unread := io.ReadAll(http.MaxBytesReader(w, request.Body, maxHookBytes))
	if unread != nil {
		http.Error(w, fmt.Sprintf("The body must arrive whole, and have at most %d KB.", maxHookBytes>>10), http.StatusRequestEntityTooLarge)
		return
	}
	occurrence := hash(cmp.Or(request.Header.Get("Idempotency-Key"), request.Header.Get("X-GitHub-Delivery"), text.RandomHex(32)))[:32]
	input := strings.ReplaceAll(strings.ToValidUTF8(cmp.Or(string(body), "(an empty call)"), "\uFFFD"), cmp.Or(secret, "\x00"), "[secret]")
	if err == nil {
		err = s.DB.Write(func(tx *store.Tx) error {
			if waiting, err := inbox.CountUnstarted(tx, eventKey(r, "")); waiting >= inbox.MaxWaiting || err != nil {
				return cmp.Or(err, errBacklog)
			}
			return s.occur(tx, r, occurrence, time.Time{}, input)
		})
	}
	switch {
	case errors.Is(err, errBacklog):
		w.Header().Set("Retry-After", "60")
		http.Error(w, "Too many calls are waiting.", http.StatusTooManyRequests)
	case err != nil:
		slog.Error("a webhook call was not stored", "routine", id, "error", err)
		http.Error(w, "The call was not stored. Send it again.", http.StatusServiceUnavailable)
	default:
		w.WriteHeader(http.StatusAccepted)
	}
}

// issueSecret gives a webhook a new secret. Its creator sees it once, and the model never.
func (s *Scheduler) issueSecret(tx *store.Tx, id int64) error {
	r, _, err := load(tx, id)
	if err != nil || r.secretHash != "" {
		return err
	}
	secret := text.RandomHex(40)
	return cmp.Or(tx.Exec(`UPDATE routines SET secret_hash = $1 WHERE id = $2`, hash(secret), id),
		s.tell(tx, r, "secret", fmt.Sprintf("To start routine %d, POST to it with its secret, which I show only now:\n\n```\ncurl -H 'Authorization: Bearer %s' -d 'what happened' %s%d\n```", id, secret, s.HookURL, id)))
}
