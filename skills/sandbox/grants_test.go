package sandbox

import "testing"

func TestParseHost(t *testing.T) {
	for written, want := range map[string]string{
		"API.Example.com.": "api.example.com", "*.example.com:0443": "*.example.com:443", "[::1]:80": "[::1]:80", "::ffff:10.0.0.1": "10.0.0.1",
		"": "", "*": "", "a b": "", "a.test/path": "", "https://a.test": "", "a.test:0": "", "a.test:70000": "", "a.*.test": "",
	} {
		if got, err := ParseHost(written); got != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v", written, got, err)
		}
	}
}

func TestGrantsCoverOnlyWhatTheyName(t *testing.T) {
	to := grant{"api.example.com", "443"}
	for written, want := range map[string]bool{
		"api.example.com": true, "api.example.com:443": true, "*.example.com": true,
		"api.example.com:80": false, "example.com": false, "*.ample.com": false, "*.api.example.com": false,
	} {
		if g, _ := parseGrant(written); g.covers(to) != want {
			t.Errorf("%s covers %s: want %v", written, to, want)
		}
	}
	if to.narrowest() != "api.example.com" {
		t.Error(to.narrowest())
	}
}
