// Package foreign adapts tools that another program describes, by OpenAPI, MCP or a manifest:
// their common settings, names, schemas, secrets and files.
package foreign

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"errand/internal/config"
	"errand/skills"
)

const (
	maxEntryName   = 32
	defaultTimeout = time.Minute
)

// Entry is the keys that every entry of the config's mcp and openapi lists has.
type Entry struct {
	Name        string        `yaml:"name"`
	Description string        `yaml:"description"`
	Allow       []string      `yaml:"allow"`
	Timeout     time.Duration `yaml:"timeout"`
	// Effects is keyed by a tool's name, with or without the entry's name before it.
	Effects map[string]string `yaml:"effects"`
	Headers map[string]string `yaml:"headers" secret:"true"`
}

// Validate names each key that is wrong.
func (e Entry) Validate() error {
	var faults Faults
	if e.Name == "" || len(e.Name) > maxEntryName || keep(e.Name, "-") != e.Name || !isLetter(rune(e.Name[0])) {
		faults.Add("name", fmt.Sprintf("must be 1 to %d letters, digits, - or _, from a letter to a letter or digit", maxEntryName), "choose one such as tickets")
	}
	if e.Timeout < 0 {
		faults.Add("timeout", "is negative", "write one such as 30s")
	}
	for _, tool := range slices.Sorted(maps.Keys(e.Effects)) {
		if !slices.Contains([]skills.Effect{skills.Read, skills.Write, skills.Send, skills.Destroy}, skills.Effect(e.Effects[tool])) {
			faults.Add("effects."+tool, "is not an effect", "write read, write, send or destroy")
		}
	}
	for name, value := range e.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			faults.Add("headers", "has a name or value that HTTP does not allow", "write each as Name: value, on one line")
			break
		}
	}
	return faults.Err()
}

// Skill returns the entry's skill, as yet without tools.
func (e Entry) Skill(defaultDescription string) skills.Skill {
	skill := skills.Skill{ID: e.Name, Description: cmp.Or(e.Description, defaultDescription), Tier: skills.AddOn, Allow: e.Allow}
	if len(e.Allow) == 0 {
		skill.Allow = skills.Allow{skills.Owners}
	}
	return skill
}

// Limit is how long one call may take.
func (e Entry) Limit() time.Duration { return cmp.Or(e.Timeout, defaultTimeout) }

// Effect returns what the config sets under any of a tool's names, or else the fallback.
func (e Entry) Effect(fallback skills.Effect, names ...string) skills.Effect {
	for _, name := range names {
		if effect, set := e.Effects[name]; set {
			return skills.Effect(effect)
		}
	}
	return fallback
}

// StrayEffects warns of each key of Effects that is none of the names.
func (e Entry) StrayEffects(names []string) (findings []skills.Finding) {
	for _, key := range slices.Sorted(maps.Keys(e.Effects)) {
		if !slices.Contains(names, key) {
			findings = append(findings, skills.Finding{
				Level: skills.Warning, What: fmt.Sprintf("%s has no tool %q, which its effects name.", e.Name, key),
				Fix: "Take the name from `bot tools list`.",
			})
		}
	}
	return findings
}

// Faults gathers what a Validate method finds.
type Faults []error

// Add notes one wrong key.
func (f *Faults) Add(key, what, fix string) {
	*f = append(*f, &config.KeyError{Key: key, What: what, Fix: fix})
}

// Err is nil if there are none.
func (f Faults) Err() error { return errors.Join(f...) }

// WebURL parses an http or https URL. It returns nil for anything else.
func WebURL(raw string) *url.URL {
	parsed, err := url.Parse(raw)
	if err != nil || parsed.Hostname() == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil
	}
	return parsed
}

// SameOrigin reports whether a credential that is meant for a may go to b.
func SameOrigin(a, b *url.URL) bool { return a.Scheme == b.Scheme && strings.EqualFold(a.Host, b.Host) }
