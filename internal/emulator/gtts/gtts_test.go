package gtts

import (
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

func TestOnlyAWellFormedRequestGetsAudio(t *testing.T) {
	s := Start()
	defer s.Close()
	for i, c := range []struct {
		arguments string
		status    int
		audio     bool
	}{
		{`\"Hello\",\"en\",null,\"null\"`, 200, true},
		{`\"Hello\",\"he\",null,\"null\"`, 200, false},
		{`\"Hello\",\"en\",null,null`, 400, false},
		{`\"` + strings.Repeat("a", 101) + `\",\"en\",null,\"null\"`, 400, false},
	} {
		form := "f.req=" + url.QueryEscape(`[[["jQ1olc","[`+c.arguments+`]",null,"generic"]]]`)
		req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.URL+"/_/TranslateWebserverUi/data/batchexecute", strings.NewReader(form))
		if err != nil {
			t.Fatal(err)
		}
		req.Header = http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Referer": {s.URL}, "User-Agent": {"Mozilla/5.0"}}
		res, err := http.DefaultClient.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(res.Body)
		_ = res.Body.Close()
		if res.StatusCode != c.status || strings.Contains(string(body), `"jQ1olc","[\"`) != c.audio || len(s.Violations()) != i {
			t.Errorf("%s: got %d, %s, %q", c.arguments, res.StatusCode, body, s.Violations())
		}
	}
}
