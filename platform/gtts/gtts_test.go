package gtts

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	emulator "errand/internal/emulator/gtts"
	"errand/internal/emulator/model"
	"errand/skills"
)

func start(t *testing.T) (*emulator.Server, *Client) {
	server := emulator.Start()
	t.Cleanup(func() {
		server.Close()
		if violations := server.Violations(); len(violations) > 0 {
			t.Errorf("violations: %q", violations)
		}
	})
	return server, New(server.URL + "/")
}

func wantProblem(t *testing.T, err error, phrase string) {
	t.Helper()
	if problem, ok := errors.AsType[*skills.Problem](err); !ok || !strings.Contains(problem.Error(), phrase) {
		t.Errorf("got %v, want a Problem with %q", err, phrase)
	}
}

func TestTheFormIsWhatGTTSSends(t *testing.T) {
	const want = "f.req=%5B%5B%5B%22jQ1olc%22%2C%22%5B%5C%22Hello%5C%22%2C%5C%22en%5C%22%2Cnull%2C%5C%22null%5C%22%5D%22%2Cnull%2C%22generic%22%5D%5D%5D&"
	if got := form("Hello", "en"); got != want {
		t.Errorf("got %s", got)
	}
}

func TestLongTextIsSpokenWholeAndInOrder(t *testing.T) {
	_, client := start(t)
	var sentences []string
	for i := range 100 {
		sentences = append(sentences, fmt.Sprintf(`Größe %d ist "a&b=c" \ 100%% <gut>.`, i))
	}
	text := strings.Join(sentences, " ")
	if audio, err := client.Speak(t.Context(), text, "de-DE"); err != nil || model.Spoken(audio) != text {
		t.Errorf("got %q, %v", model.Spoken(audio), err)
	}
}

func TestLanguages(t *testing.T) {
	server, client := start(t)
	for tag, want := range map[string]string{
		"": "en", "he": "iw", "de-DE": "de", "zh": "zh-CN", "zh-Hant": "zh-TW", "zh_HK": "yue",
		"pt-BR": "pt", "PT-pt": "pt-PT", "fr-CA": "fr-CA", "nb": "no", "jv": "jw", "en_US.UTF-8": "en",
	} {
		if _, err := client.Speak(t.Context(), "a", tag); err != nil {
			t.Fatal(err)
		}
		if all := server.Requests(); all[len(all)-1].Language != want {
			t.Errorf("%q: got %+v", tag, all[len(all)-1])
		}
	}
}

func TestBadInputSendsNothing(t *testing.T) {
	server, client := start(t)
	_, err := client.Speak(t.Context(), "nuqneH", "tlh")
	wantProblem(t, err, "Use one of these codes")
	_, err = client.Speak(t.Context(), strings.Repeat("é", MaxText+1), "fr")
	wantProblem(t, err, "at most 5000")
	if n := len(server.Requests()); n != 0 {
		t.Errorf("%d requests", n)
	}
}

func TestFailures(t *testing.T) {
	server, client := start(t)
	for status, want := range map[int]string{200: "no audio", 403: "refused this machine", 429: "speech.model", 404: "speech.api_url"} {
		server.Fail(status)
		_, err := client.Speak(t.Context(), "Hello", "en")
		wantProblem(t, err, want)
	}
	server.Fail(503)
	if audio, err := client.Speak(t.Context(), "Hello", "en"); err != nil || model.Spoken(audio) != "Hello" {
		t.Errorf("after a 503: %v", err)
	}
}
