// Package foreigntest calls discovered tools in tests, and checks them against what providers accept.
package foreigntest

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"

	"errand/internal/files"
	"errand/internal/store"
	"errand/skills"
)

// A User calls a skill's tools in one conversation.
type User struct {
	T     *testing.T
	Skill skills.Skill
	Call  *skills.Call
}

// Use closes the skill when the test ends.
func Use(t *testing.T, skill skills.Skill) User {
	if skill.Close != nil {
		t.Cleanup(func() { Must(t, skill.Close()) })
	}
	return User{t, skill, &skills.Call{}}
}

// WithFiles gives the conversation a real file store.
func (u User) WithFiles() User {
	db, err := store.Open(u.T.TempDir())
	Must(u.T, err)
	u.T.Cleanup(func() { Must(u.T, db.Close()) })
	u.Call.Files = files.Folder{DB: db}
	return u
}

// Tools discovers the tools, and fails the test if a provider would refuse one.
func (u User) Tools() []skills.Tool {
	u.T.Helper()
	tools, err := u.Skill.Discover(u.T.Context())
	Must(u.T, err)
	valid, seen := regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`), map[string]bool{}
	for _, tool := range tools {
		if !valid.MatchString(tool.Name) || !strings.HasPrefix(tool.Name, u.Skill.ID+"_") || seen[tool.Name] || tool.Trusted || len(tool.Description) > 1024 {
			u.T.Errorf("the tool %q is not fit to offer", tool.Name)
		}
		seen[tool.Name] = true
		CheckSchema(u.T, tool.Name, tool.Parameters())
	}
	return tools
}

// Tool finds one tool.
func (u User) Tool(name string) skills.Tool {
	u.T.Helper()
	tools := u.Tools()
	at := slices.IndexFunc(tools, func(tool skills.Tool) bool { return tool.Name == name })
	if at < 0 {
		u.T.Fatalf("no tool is named %s", name)
	}
	return tools[at]
}

// Try calls a tool.
func (u User) Try(name, args string) (skills.Result, error) {
	u.T.Helper()
	bound, err := u.Tool(name).Bind(u.Call, json.RawMessage(args))
	if err != nil {
		return skills.Result{}, err
	}
	return bound.Run(u.T.Context())
}

// Run calls a tool that must succeed.
func (u User) Run(name, args string) skills.Result {
	u.T.Helper()
	result, err := u.Try(name, args)
	Must(u.T, err)
	return result
}

// Fails calls a tool that must fail with these words, and with an unclear outcome or a clear one.
func (u User) Fails(name, args, words string, unclear bool) {
	u.T.Helper()
	_, err := u.Try(name, args)
	if err == nil || !strings.Contains(err.Error(), words) || errors.Is(err, skills.ErrUnclear) != unclear {
		u.T.Errorf("%s %.200s: got %v (unclear: %t), want %q (unclear: %t)", name, args, err, errors.Is(err, skills.ErrUnclear), words, unclear)
	}
}

// Plan prepares a call.
func (u User) Plan(name, args string) skills.Plan {
	u.T.Helper()
	bound, err := u.Tool(name).Bind(u.Call, json.RawMessage(args))
	Must(u.T, err)
	plan, err := bound.Prepare(u.T.Context())
	Must(u.T, err)
	return plan
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type portable struct {
	Type        string
	Description string
	Enum        []string
	Properties  map[string]portable
	Required    []string
	Items       *portable
	AnyOf       []portable
}

// CheckSchema wants a small object, in the keywords that OpenAI and Gemini share.
func CheckSchema(t *testing.T, name string, data json.RawMessage) {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	var top portable
	if err := decoder.Decode(&top); err != nil || top.Type != "object" || top.Properties == nil || len(data) > 12<<10 || !top.valid(0) {
		t.Errorf("%s has a schema that a provider would refuse (%v): %.2000s", name, err, data)
	}
}

func (p portable) valid(depth int) bool {
	inner := slices.Clone(p.AnyOf)
	for _, property := range p.Properties {
		inner = append(inner, property)
	}
	if p.Items != nil {
		inner = append(inner, *p.Items)
	}
	typed := slices.Contains([]string{"string", "integer", "number", "boolean", "array", "object"}, p.Type)
	return depth <= 20 && typed != (p.AnyOf != nil) && (p.Type == "array") == (p.Items != nil) && !slices.Contains(p.Enum, "") &&
		!slices.ContainsFunc(p.Required, func(name string) bool { _, found := p.Properties[name]; return !found }) &&
		!slices.ContainsFunc(inner, func(child portable) bool { return !child.valid(depth + 1) })
}
