package openapi

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"errand/skills"
	"errand/skills/foreign/foreigntest"
)

func TestStyles(t *testing.T) {
	values := []string{`"a b"`, `["a",2]`, `{"R":1,"G":"&"}`}
	for _, c := range []struct {
		in, style string
		explode   bool
		want      [3]string
	}{
		{"path", "simple", false, [3]string{"a%20b", "a,2", "G,%26,R,1"}},
		{"path", "simple", true, [3]string{"a%20b", "a,2", "G=%26,R=1"}},
		{"path", "label", false, [3]string{".a%20b", ".a,2", ".G,%26,R,1"}},
		{"path", "label", true, [3]string{".a%20b", ".a.2", ".G=%26.R=1"}},
		{"path", "matrix", false, [3]string{";c=a%20b", ";c=a,2", ";c=G,%26,R,1"}},
		{"path", "matrix", true, [3]string{";c=a%20b", ";c=a;c=2", ";G=%26;R=1"}},
		{"query", "form", false, [3]string{"c=a%20b", "c=a,2", "c=G,%26,R,1"}},
		{"query", "form", true, [3]string{"c=a%20b", "c=a&c=2", "G=%26&R=1"}},
		{"query", "spaceDelimited", false, [3]string{"c=a%20b", "c=a%202", "c=G%20%26%20R%201"}},
		{"query", "pipeDelimited", false, [3]string{"c=a%20b", "c=a%7C2", "c=G%7C%26%7CR%7C1"}},
		{"query", "deepObject", true, [3]string{"c=a%20b", "c%5B0%5D=a&c%5B1%5D=2", "c%5BG%5D=%26&c%5BR%5D=1"}},
	} {
		p := parameter{Name: "c", Style: c.style, Explode: &c.explode}
		for i, value := range values {
			got := p.inline(json.RawMessage(value), escape)
			if c.in == "query" {
				got = strings.Join(p.pairs(json.RawMessage(value)), "&")
			}
			equal(t, got, c.want[i])
		}
	}
}

func TestValuesStayInTheirPlace(t *testing.T) {
	s := newShop(t, nil)
	u := s.user(t, Config{})
	u.Run("pets_size", `{"id":"a/b?c#d%2F{id}"}`)
	equal(t, s.take()[0].line, "GET /v1/pets/a%2Fb%3Fc%23d%252F%7Bid%7D/gr%C3%B6%C3%9Fe")
	u.Run("pets_listPets", `{"kinds":["a&b=c","d"],"limit":9007199254740993,"X_Trace":"t","key":null}`)
	got := s.take()[0]
	equal(t, got.line+" "+got.header.Get("X-Trace"), "GET /v1/pets?kinds%5B%5D=a%26b%3Dc&kinds%5B%5D=d&limit=9007199254740993 t")
	equal(t, u.Plan("pets_listPets", `{"X_Trace":"t"}`).Headers, true)

	for _, id := range []string{"", ".", "..", "../admin", `a\..\b`, "/", "..;"} {
		u.Fails("pets_getPet", fmt.Sprintf(`{"id":%q}`, id), "another path", false)
	}
	u.Fails("pets_listPets", `{"X_Trace":"a\r\nX-Other: 1"}`, "line break", false)
	u.Fails("pets_listPets", `{"Authorization":"x"}`, "has no argument", false)
	u.Fails("pets_addPet", `{"body":{"name":1}}`, "Invalid arguments", false)
	u.Fails("pets_upload", `{"body":{"a\r\nb":"c"}}`, "line break", false)
	equal(t, len(s.take()), 0)
}

func TestThePlanShowsWhatGoesOut(t *testing.T) {
	s := newShop(t, nil)
	u := s.user(t, Config{APIKey: secret, APIKeyQuery: "key"})
	for _, c := range []struct{ tool, args, path, contentType, body string }{
		{"pets_addPet", `{"body": {"name": "<Rex>", "chip": null, "n": 9007199254740993}}`, "/v1/pets", "application/json", `{"name":"<Rex>","chip":null,"n":9007199254740993}`},
		{"pets_order", `{"body":{"ids":[1,2],"ship":{"to":"a&b"},"x":{"y":1}}}`, "/v1/orders", "application/x-www-form-urlencoded", "ids=1&ids=2&ship%5Bto%5D=a%26b&x=%7B%22y%22%3A1%7D"},
	} {
		plan := u.Plan(c.tool, c.args)
		equal(t, plan.Details, []skills.Detail{{Label: "Request", Value: "POST " + s.URL + c.path}, {Label: "Body", Value: c.body}})
		equal(t, plan.Destinations, []string{s.Listener.Addr().String()})
		equal(t, len(s.take()), 0)
		u.Run(c.tool, c.args)
		got := s.take()[0]
		equal(t, got.header.Get("Content-Type")+" "+got.body, c.contentType+" "+c.body)
	}
}

func TestFilesGoByHandle(t *testing.T) {
	s := newShop(t, func(w http.ResponseWriter, r *http.Request) {
		if photo, header, err := r.FormFile("photos"); err == nil {
			content, _ := io.ReadAll(photo)
			fmt.Fprint(w, r.FormValue("caption"), "|", header.Filename, "|", header.Header.Get("Content-Type"), "|", string(content))
		}
	})
	u := s.user(t, Config{}).WithFiles()
	file, err := u.Call.Files.Save(t.Context(), "rex.png", "image/png", strings.NewReader("pixels"))
	foreigntest.Must(t, err)
	args := fmt.Sprintf(`{"body":{"caption":"Rex","photos":[%q]}}`, file.Handle)
	equal(t, u.Plan("pets_upload", args).Files, []skills.File{file})
	equal(t, u.Plan("pets_upload", args), u.Plan("pets_upload", args))
	equal(t, u.Run("pets_upload", args).Text, "HTTP 200\n\nRex|rex.png|image/png|pixels")
	u.Run("pets_replace", fmt.Sprintf(`{"body":%q}`, file.Handle))
	got := s.take()[1]
	equal(t, got.header.Get("Content-Type")+" "+got.body, "image/png pixels")
}
