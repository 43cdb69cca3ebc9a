package google

import (
	"errors"
	"fmt"
	"net/url"
)

// Config is the block platform.google.
type Config struct {
	ClientID           string   `yaml:"client_id" env:"GOOGLE_CLIENT_ID"`
	ClientSecret       string   `yaml:"client_secret" env:"GOOGLE_CLIENT_SECRET" secret:"true"`
	RefreshToken       string   `yaml:"refresh_token" env:"GOOGLE_REFRESH_TOKEN" secret:"true"` // the first owner's
	ServiceAccountFile string   `yaml:"service_account_file" env:"GOOGLE_SERVICE_ACCOUNT_FILE" path:"true"`
	Allow              []string `yaml:"allow"`
	APIURL             string   `yaml:"api_url"` // replaces every API host
	AuthURL            string   `yaml:"auth_url"`
	TokenURL           string   `yaml:"token_url"` // "revoke" is beside it
}

// Enabled reports whether an OAuth client or a service account is set.
func (c Config) Enabled() bool { return c.ClientID != "" || c.ServiceAccountFile != "" }

// Validate refuses values that cannot work.
func (c Config) Validate() error {
	if (c.ClientID == "") != (c.ClientSecret == "") {
		return errors.New("client_id and client_secret go together: copy both from the OAuth client in Google's console")
	}
	if c.RefreshToken != "" && c.ClientID == "" {
		return errors.New("refresh_token needs the client_id and client_secret that it was issued to")
	}
	return errors.Join(checkURL("api_url", c.APIURL, apiRoot), checkURL("auth_url", c.AuthURL, authURL), checkURL("token_url", c.TokenURL, tokenURL))
}

func checkURL(key, value, example string) error {
	if address, err := url.Parse(value); value != "" && (err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https") {
		return fmt.Errorf("%s must be an address such as %s", key, example)
	}
	return nil
}
