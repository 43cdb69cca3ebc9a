// Package mcp offers the tools of an MCP server, which is a confined program or a URL.
package mcp

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"errand/skills/foreign"
	"errand/skills/sandbox"
)

// Config is one entry of the config's mcp list.
type Config struct {
	foreign.Entry `yaml:",inline"`

	// TrustHints makes a read of each tool that the server calls read-only.
	TrustHints bool   `yaml:"trust_hints"`
	URL        string `yaml:"url" secret:"true"` // some hold a token

	Command   []string          `yaml:"command"`
	Env       map[string]string `yaml:"env" secret:"true"`
	Execution string            `yaml:"execution"` // that of skills if empty
	Hosts     []string          `yaml:"hosts"`
	Folders   []string          `yaml:"folders" path:"true"`
	Writable  []string          `yaml:"writable" path:"true"`
}

// Validate names each key that is wrong.
func (c Config) Validate() error {
	var faults foreign.Faults
	grants := len(c.Hosts) + len(c.Folders) + len(c.Writable)
	switch {
	case (c.URL == "") == (len(c.Command) == 0):
		faults.Add("command", "or url must be set, and only one of them", "write command: [PROGRAM, ARG] or url: https://example.com/mcp")
	case c.URL != "" && foreign.WebURL(c.URL) == nil:
		faults.Add("url", "is not an http(s) URL", "write one such as https://example.com/mcp")
	case c.URL != "" && grants+len(c.Env)+len(c.Execution) > 0:
		faults.Add("url", "takes no env, execution, hosts, folders or writable", "remove them; a credential goes under headers")
	case c.URL != "":
	case len(c.Headers) > 0:
		faults.Add("headers", "are only for a url", "pass a program its credentials under env")
	case !filepath.IsAbs(c.Command[0]) && strings.ContainsAny(c.Command[0], "/ "):
		faults.Add("command", "does not start with a program's name or absolute path", "write it as a list, such as [npx, -y, PACKAGE]")
	case c.Execution == sandbox.Host && grants > 0:
		faults.Add("execution", "is host, where hosts, folders and writable limit nothing", "remove them, or remove execution")
	}
	for _, host := range c.Hosts {
		if _, err := sandbox.ParseHost(host); err != nil {
			faults.Add("hosts", "holds something that is not a host", "write each like api.example.com, *.example.com or 10.0.0.5:8080")
		}
	}
	for name := range c.Env {
		if !sandbox.ValidVariable(name) {
			faults.Add("env", "has a key that cannot name a variable", "use letters, digits and underscores")
		}
	}
	return errors.Join(c.Entry.Validate(), faults.Err(), sandbox.Config{Execution: c.Execution}.Validate())
}

func (c Config) secrets() []string {
	return slices.Concat([]string{c.URL}, slices.Collect(maps.Values(c.Headers)), slices.Collect(maps.Values(c.Env)))
}

// destination is what a plan and a standing rule name.
func (c Config) destination() string {
	if at := foreign.WebURL(c.URL); at != nil {
		return at.Host
	}
	return c.Name
}
