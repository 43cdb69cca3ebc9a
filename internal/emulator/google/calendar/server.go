// Package calendar emulates Google Calendar: calendars and their sharing, events, series with
// exceptions, guests' copies, notifications and free/busy.
package calendar

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // a container may have no zone files

	api "google.golang.org/api/calendar/v3"

	"errand/internal/emulator/google"
)

// A Role is what a sharing rule grants.
type Role string

// The roles, weakest first.
const (
	FreeBusyReader Role = "freeBusyReader"
	Reader         Role = "reader"
	LimitedWriter  Role = "writerWithoutPrivateAccess"
	Writer         Role = "writer"
	Owner          Role = "owner"
)

func (r Role) atLeast(other Role) bool {
	order := []Role{FreeBusyReader, Reader, LimitedWriter, Writer, Owner}
	return slices.Index(order, r) >= slices.Index(order, other)
}

// Public stands for everyone in Share.
const Public = "default"

// A Server holds everybody's calendars.
type Server struct {
	core          *google.Server
	calendars     map[string]*calendar
	groups        map[string][]string
	records       []*record
	notifications []Notification
	outward       []string
	serial        int
	pageLimit     int
	slowMeet      bool
}

type calendar struct {
	id, name, owner string
	zone            *time.Location
	rules           map[string]Role // by address, by domain, or Public
}

// New adds Calendar to a Google emulator.
func New(core *google.Server) *Server {
	s := &Server{core: core, calendars: map[string]*calendar{}, groups: map[string][]string{}}
	for method, handler := range map[string]func(*google.Request) (any, error){
		"acl.list":          s.listRules,
		"calendarList.list": s.listCalendars,
		"events.delete":     s.delete,
		"events.get":        s.get,
		"events.insert":     s.insert,
		"events.list":       s.list,
		"events.patch":      s.patch,
		"events.quickAdd":   s.quickAdd,
		"freebusy.query":    s.freeBusy,
	} {
		core.Serve("calendar."+method, func(r *google.Request) (any, error) {
			s.primary(r.User)
			return handler(r)
		})
	}
	return s
}

// primary returns a person's own calendar. A new one is in UTC, and shows free/busy to their domain.
func (s *Server) primary(email string) *calendar {
	if s.calendars[email] == nil {
		s.calendars[email] = &calendar{
			id: email, name: email, owner: email, zone: time.UTC,
			rules: map[string]Role{email: Owner, domain(email): FreeBusyReader},
		}
	}
	return s.calendars[email]
}

func domain(email string) string {
	_, name, _ := strings.Cut(email, "@")
	return name
}

func (c *calendar) role(user string) (best Role) {
	for _, scope := range []string{user, domain(user), Public} {
		if c.rules[scope].atLeast(best) {
			best = c.rules[scope]
		}
	}
	return best
}

func (s *Server) find(id, user string) *calendar {
	if id == "primary" {
		id = user
	}
	if c := s.calendars[strings.ToLower(id)]; c != nil && c.role(user) != "" {
		return c
	}
	return nil
}

// open returns the calendar in the request's path.
func (s *Server) open(r *google.Request, needs Role) (*calendar, error) {
	c := s.find(r.Path["calendarId"], r.User)
	switch {
	case c == nil:
		return nil, notFound()
	case !c.role(r.User).atLeast(needs):
		return nil, refuse(http.StatusForbidden, "requiredAccessLevel", "You need to have %s access to this calendar.", needs)
	}
	return c, nil
}

func (s *Server) listCalendars(r *google.Request) (any, error) {
	var entries []*api.CalendarListEntry
	for _, id := range slices.Sorted(maps.Keys(s.calendars)) {
		if c := s.calendars[id]; c.rules[r.User] != "" {
			entries = append(entries, &api.CalendarListEntry{
				Id: id, Summary: c.name, TimeZone: c.zone.String(), AccessRole: string(c.role(r.User)), Primary: id == r.User,
			})
		}
	}
	items, next, err := page(entries, r, 100, s.pageLimit)
	return &api.CalendarList{Items: items, NextPageToken: next}, err
}

func (s *Server) listRules(r *google.Request) (any, error) {
	c, err := s.open(r, Writer)
	if err != nil {
		return nil, err
	}
	var rules []*api.AclRule
	for _, who := range slices.Sorted(maps.Keys(c.rules)) {
		scope := &api.AclRuleScope{Type: "domain", Value: who}
		switch {
		case who == Public:
			scope = &api.AclRuleScope{Type: Public}
		case s.groups[who] != nil:
			scope.Type = "group"
		case strings.Contains(who, "@"):
			scope.Type = "user"
		}
		rules = append(rules, &api.AclRule{Role: string(c.rules[who]), Scope: scope})
	}
	items, next, err := page(rules, r, 100, s.pageLimit)
	return &api.Acl{Items: items, NextPageToken: next}, err
}

// page cuts one page from a list. With a limit, the first page is empty, as Google's may be.
func page[T any](all []T, r *google.Request, size, limit int) (items []T, next string, err error) {
	if asked, err := strconv.Atoi(r.Query.Get("maxResults")); err == nil {
		size = asked
	}
	offset := 0
	if token := r.Query.Get("pageToken"); token != "" {
		if _, err := fmt.Sscanf(token, "from%d", &offset); err != nil || offset < 0 || offset > len(all) {
			return nil, "", invalid("Invalid page token value.")
		}
	} else if limit > 0 {
		return nil, "from0", nil
	}
	if limit > 0 {
		size = min(size, limit)
	}
	if offset+size >= len(all) {
		return all[offset:], "", nil
	}
	return all[offset : offset+size], fmt.Sprintf("from%d", offset+size), nil
}

func (s *Server) next() int {
	s.serial++
	return s.serial
}

func refuse(status int, reason, format string, args ...any) error {
	return &google.Error{Status: status, Reason: reason, Message: fmt.Sprintf(format, args...)}
}

func invalid(message string) error { return refuse(http.StatusBadRequest, "invalid", "%s", message) }

func notFound() error { return refuse(http.StatusNotFound, "notFound", "Not Found") }

func emptyRange() error {
	return refuse(http.StatusBadRequest, "timeRangeEmpty", "The specified time range is empty.")
}

// must is for what has been validated already, and for mistakes in a test's own set-up.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
