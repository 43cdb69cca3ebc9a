package model

import (
	"bytes"
	"encoding/binary"
	"io"
	"mime/multipart"
	"net/http"
	"strings"
	"testing"
)

func post(t *testing.T, s *Server, path, key, contentType, body string) int {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.URL+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	req.Header.Set("Authorization", "Bearer "+key)
	req.Header.Set("Content-Type", contentType)
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer res.Body.Close()
	_, _ = io.Copy(io.Discard, res.Body)
	return res.StatusCode
}

func wantViolation(t *testing.T, s *Server, status int, want string) {
	t.Helper()
	if got := s.Violations(); status < 400 || len(got) != 1 || !strings.Contains(got[0], want) {
		t.Errorf("got %d and %q, want %q", status, got, want)
	}
}

func TestMistakesAreRejected(t *testing.T) {
	const hi = `{"role":"user","content":"hi"}`
	chat := func(rest string) [2]string {
		return [2]string{"/chat/completions", `{"model":"m","stream":true,` + rest + `}`}
	}
	responses := func(rest string) [2]string {
		return [2]string{"/responses", `{"model":"m","stream":true,` + rest + `}`}
	}
	input := func(items string) [2]string {
		return responses(`"store":false,"include":["reasoning.encrypted_content"],"input":[` + hi + `,` + items + `]`)
	}
	tool := func(function string) [2]string {
		return chat(`"messages":[` + hi + `],"tools":[{"type":"function","function":` + function + `}]`)
	}
	call := func(id string) string {
		return `{"role":"assistant","tool_calls":[{"id":"` + id + `","type":"function","function":{"name":"a","arguments":"{}"}}]}`
	}
	const said = `{"role":"assistant","content":"ok"}`
	for want, request := range map[string][2]string{
		"unknown field":                  chat(`"messages":[` + hi + `],"colour":1`),
		"empty array":                    chat(`"messages":[]`),
		"No tool output":                 chat(`"messages":[` + hi + `,` + call("1") + `,` + hi + `]`),
		"No tool call":                   chat(`"messages":[` + hi + `,{"role":"tool","tool_call_id":"1","content":""}]`),
		"Invalid call id":                chat(`"messages":[` + hi + `,` + call(strings.Repeat("x", 41)) + `]`),
		"unsupported image":              chat(`"messages":[{"role":"user","content":[{"type":"image_url","image_url":{"url":"data:image/bmp;base64,AAAA"}}]}]`),
		"Invalid tool name":              tool(`{"name":"a.b"}`),
		"missing properties":             tool(`{"name":"a","parameters":{"type":"object"}}`),
		"missing items":                  tool(`{"name":"a","parameters":{"type":"object","properties":{"x":{"type":"array"}}}}`),
		"strict mode":                    tool(`{"name":"a","strict":true,"parameters":{"type":"object","properties":{}}}`),
		"'store' must be false":          responses(`"input":[` + hi + `]`),
		"'include' must name":            responses(`"store":false,"input":[` + hi + `]`),
		"not persisted":                  input(`{"type":"reasoning","id":"rs_1","summary":[]},` + said),
		"could not be verified":          input(`{"type":"reasoning","summary":[],"encrypted_content":"foreign"},` + said),
		"required following item":        input(`{"type":"reasoning","summary":[],"encrypted_content":"x"},` + hi),
		"for function call c":            input(`{"type":"function_call","call_id":"c","name":"a","arguments":"{}"}`),
		"without its required reasoning": input(`{"type":"function_call","call_id":"issued","name":"a","arguments":"{}"},{"type":"function_call_output","call_id":"issued","output":""}`),
		"1 to 4096 characters":           {"/audio/speech", `{"model":"m","voice":"alloy","input":"` + strings.Repeat("a", 4097) + `"}`},
	} {
		s := Start()
		s.think("m", []Call{{ID: "issued"}})
		wantViolation(t, s, post(t, s, request[0], s.Key, "application/json", request[1]), want)
		s.Close()
	}
}

func TestAWrongKeyIsRejected(t *testing.T) {
	s := Start()
	defer s.Close()
	wantViolation(t, s, post(t, s, "/responses", "wrong", "application/json", "{}"), "Incorrect API key")
}

func TestTelegramsExtensionIsRejected(t *testing.T) {
	s := Start()
	defer s.Close()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	_ = form.WriteField("model", "whisper-1")
	file, _ := form.CreateFormFile("file", "voice.oga")
	_, _ = file.Write(Audio("hi"))
	_ = form.Close()
	wantViolation(t, s, post(t, s, "/audio/transcriptions", s.Key, form.FormDataContentType(), body.String()), "Unsupported file format .oga")
}

func TestOllamaDropsOldMessagesSilently(t *testing.T) {
	s := Start()
	defer s.Close()
	s.Imitate(Ollama)
	s.SetContextTokens(2)
	status := post(t, s, "/chat/completions", "", "application/json",
		`{"model":"m","stream":true,"messages":[{"role":"user","content":"forgotten"},{"role":"user","content":"kept"}]}`)
	if got := s.Requests()[0].Messages; status != http.StatusOK || len(got) != 1 || got[0].Text != "kept" {
		t.Errorf("got %d and %+v", status, got)
	}
}

func TestAudioCarriesItsText(t *testing.T) {
	for _, text := range []string{"Grüezi; SPOKEN=x", strings.Repeat("long ", 20_000)} {
		if Spoken(Audio(text)) != text || Spoken(MP3(text)) != text {
			t.Errorf("lost %.20q", text)
		}
	}
	if got := Spoken(append(MP3("one"), MP3("two")...)); got != "one two" {
		t.Errorf("got %q", got)
	}
}

func TestTheLastGranuleGivesTheLength(t *testing.T) {
	audio := Audio(strings.Repeat("a", 50))
	last := audio[bytes.LastIndex(audio, []byte("OggS")):]
	if granule := binary.LittleEndian.Uint64(last[6:]); last[5] != oggLast || granule != 3*48000 {
		t.Errorf("flags %d, granule %d", last[5], granule)
	}
}
