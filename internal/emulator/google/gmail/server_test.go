package gmail

import (
	"encoding/base64"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"golang.org/x/oauth2"
	api "google.golang.org/api/gmail/v1"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"

	"errand/internal/emulator"
	"errand/internal/emulator/google"
)

const ana = "ana@team.example"

func start(t *testing.T) (*Server, *api.UsersService) {
	core := google.Start()
	t.Cleanup(core.Close)
	settings := core.Settings()
	login := oauth2.Config{
		ClientID: settings["client_id"], ClientSecret: settings["client_secret"],
		Endpoint: oauth2.Endpoint{TokenURL: settings["token_url"], AuthStyle: oauth2.AuthStyleInParams},
	}
	client := login.Client(t.Context(), &oauth2.Token{RefreshToken: core.RefreshToken(ana)})
	return New(core), must(api.NewService(t.Context(), option.WithHTTPClient(client), option.WithEndpoint(core.URL+"/"))).Users
}

func raw(thread string, headers ...string) *api.Message {
	return &api.Message{ThreadId: thread, Raw: base64.URLEncoding.EncodeToString([]byte(strings.Join(headers, "\r\n") + "\r\n\r\nx"))}
}

func TestAReplyThreadsOnlyWithAllThatGmailAsksFor(t *testing.T) {
	s, users := start(t)
	s.Deliver(ana, Mail{From: "ben@x.example", Subject: "Plan", Text: "x"})
	original := s.Mails(ana, "")[0]
	to, inReplyTo, references := "To: ben@x.example", "In-Reply-To: "+original.Header.Get("Message-ID"), "References: "+original.Header.Get("Message-ID")
	for name, m := range map[string]*api.Message{
		"all":            raw(original.Thread, to, inReplyTo, references, "Subject: Re: Plan"),
		"no thread":      raw("", to, inReplyTo, references, "Subject: Re: Plan"),
		"no In-Reply-To": raw(original.Thread, to, references, "Subject: Re: Plan"),
		"no References":  raw(original.Thread, to, inReplyTo, "Subject: Re: Plan"),
		"other subject":  raw(original.Thread, to, inReplyTo, references, "Subject: Re: Lunch"),
	} {
		if threaded := must(users.Messages.Send("me", m).Do()).ThreadId == original.Thread; threaded != (name == "all") {
			t.Errorf("%s: threaded is %t", name, threaded)
		}
	}
}

func label(name string) *api.Label {
	return &api.Label{Name: name, LabelListVisibility: "labelShow", MessageListVisibility: "show"}
}

func TestRefusals(t *testing.T) {
	s, users := start(t)
	id := s.Deliver(ana, Mail{From: "ben@x.example", Text: "x"})
	sent := must(users.Drafts.Create("me", &api.Draft{Message: raw("", "To: ben@x.example")}).Do())
	must(users.Drafts.Send("me", &api.Draft{Id: sent.Id}).Do())
	must(users.Labels.Create("me", label("A b")).Do())
	failure := func(_ any, err error) error { return err }
	for name, test := range map[string]struct {
		err    error
		status int
	}{
		"a draft sent twice": {failure(users.Drafts.Send("me", &api.Draft{Id: sent.Id}).Do()), http.StatusNotFound},
		"no recipient":       {failure(users.Messages.Send("me", raw("", "Subject: x")).Do()), http.StatusBadRequest},
		"a name alone":       {failure(users.Messages.Send("me", raw("", "To: Ben")).Do()), http.StatusBadRequest},
		"an unknown thread":  {failure(users.Messages.Send("me", raw("abc", "To: ben@x.example")).Do()), http.StatusNotFound},
		"another's mailbox":  {failure(users.Messages.List("ben@x.example").Do()), http.StatusForbidden},
		"a second label":     {failure(users.Labels.Create("me", label("a-B")).Do()), http.StatusConflict},
		"a reserved label":   {failure(users.Labels.Create("me", label("Inbox")).Do()), http.StatusBadRequest},
		"a label by name":    {users.Messages.BatchModify("me", &api.BatchModifyMessagesRequest{Ids: []string{id}, AddLabelIds: []string{"A b"}}).Do(), http.StatusBadRequest},
	} {
		if refusal, ok := errors.AsType[*googleapi.Error](test.err); !ok || refusal.Code != test.status {
			t.Errorf("%s: got %v, want %d", name, test.err, test.status)
		}
	}
}

func TestSearchOperators(t *testing.T) {
	s, _ := start(t)
	s.Deliver(ana, Mail{From: "Ben Ott <ben@x.example>", Subject: "A", Text: "quarterly report", Date: time.Date(2020, 3, 10, 7, 0, 0, 0, time.UTC)})
	s.Deliver(ana, Mail{From: "cem@y.example", Subject: "B", HTML: "<p>report, quarterly</p>", Labels: []string{"My work"}, Files: []emulator.File{{Name: "q.pdf", Data: []byte("x")}}})
	s.Deliver(ana, Mail{To: []string{"ben@x.example"}, Cc: []string{"cem@y.example"}, Subject: "C", Text: "x"})
	for query, want := range map[string]string{
		"": "ABC", "report quarterly": "AB", `"quarterly report"`: "A", "quart": "", "-report": "C",
		`from:"ben ott"`: "A", "from:me": "C", "to:ben cc:cem": "C", "from:ben OR from:cem": "AB", "{subject:a subject:c} -in:sent": "A", "from:(cem OR ben) is:read": "B",
		"is:unread in:inbox": "A", "label:my-work": "B", "has:attachment filename:pdf": "B", "newer_than:2d": "BC", "older_than:1y": "A", "before:2020/03/10": "A",
	} {
		var got string
		for _, m := range s.Mails(ana, query) {
			got += m.Subject
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", query, got, want)
		}
	}
}
