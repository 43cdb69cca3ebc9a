// Package openapi turns the operations of an OpenAPI 3 document into tools.
package openapi

import (
	"errors"
	"strings"

	"golang.org/x/net/http/httpguts"

	"errand/skills/foreign"
)

// Config is one entry of the config's openapi list.
type Config struct {
	foreign.Entry `yaml:",inline"`

	Spec      string            `yaml:"spec" path:"true"` // a file or a URL
	BaseURL   string            `yaml:"base_url"`
	Variables map[string]string `yaml:"variables"` // of the document's server URL

	// An operation is offered if either list names it, or if both are empty.
	Operations []string `yaml:"operations"`
	Tags       []string `yaml:"tags"`

	APIKey string `yaml:"api_key" secret:"true"`
	// Without these two, the document says where the key goes.
	APIKeyHeader string `yaml:"api_key_header"`
	APIKeyQuery  string `yaml:"api_key_query"`
	BearerToken  string `yaml:"bearer_token" secret:"true"`
	Username     string `yaml:"username"`
	Password     string `yaml:"password" secret:"true"`
}

// Validate names each key that is wrong.
func (c Config) Validate() error {
	var faults foreign.Faults
	if c.Spec == "" || strings.Contains(c.Spec, "://") && foreign.WebURL(c.Spec) == nil {
		faults.Add("spec", "is not a file or an http(s) URL", "name the API's OpenAPI 3 document")
	}
	if c.BaseURL != "" && plainURL(c.BaseURL) == nil {
		faults.Add("base_url", "is not an http(s) URL without a login or query", "write one such as https://api.example.com/v1")
	}
	switch places := c.APIKeyHeader + c.APIKeyQuery; {
	case c.APIKeyHeader != "" && c.APIKeyQuery != "":
		faults.Add("api_key_query", "is set beside api_key_header", "keep one")
	case places != "" && c.APIKey == "":
		faults.Add("api_key", "is empty", "set it, or remove the key that says where it goes")
	case c.APIKeyHeader != "" && !httpguts.ValidHeaderFieldName(c.APIKeyHeader):
		faults.Add("api_key_header", "is not a header's name", "write one such as X-API-Key")
	}
	for key, value := range map[string]string{"api_key": c.APIKey, "bearer_token": c.BearerToken} {
		if !httpguts.ValidHeaderFieldValue(value) {
			faults.Add(key, "holds a line break or a control character", "copy it again")
		}
	}
	if c.BearerToken != "" && c.Username+c.Password != "" {
		faults.Add("bearer_token", "is set beside username and password", "keep one way to sign in")
	}
	return errors.Join(c.Entry.Validate(), faults.Err())
}

func (c Config) hasCredentials() bool {
	return c.APIKey+c.BearerToken+c.Username+c.Password != "" || len(c.Headers) > 0
}
