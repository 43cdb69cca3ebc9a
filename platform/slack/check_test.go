package slack

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"errand/skills"
)

// broken returns the findings of Check that are not fine, one a line.
func (r *rig) broken() (report []string) {
	for _, finding := range Skill(New(r.config)).Check(r.t.Context()) {
		if finding.Level != skills.Fine {
			report = append(report, finding.What+" "+finding.Fix)
		}
	}
	return report
}

func TestCheckNamesTheBot(t *testing.T) {
	r := newRig(t)
	r.config.UserToken = r.UserToken(r.ana)
	r.want(fmt.Sprint(Skill(New(r.config)).Check(t.Context())), "@errand in Acme", "Socket Mode", "@ana.lima")
	if broken := r.broken(); broken != nil || r.Board().Connects() != 0 {
		t.Errorf("got %q and %d sockets", broken, r.Board().Connects())
	}
}

func TestCheckSaysWhatToFix(t *testing.T) {
	cases := map[string]func(*rig){
		"bot token is missing. Set SLACK_BOT_TOKEN":     func(r *rig) { r.config.BotToken = "" },
		"app token is missing. Set SLACK_APP_TOKEN":     func(r *rig) { r.config.AppToken = "" },
		"bot token is malformed":                        func(r *rig) { r.config.BotToken = "signing-secret" },
		"rejected the bot token (invalid_auth)":         func(r *rig) { r.config.BotToken += "x" },
		"rejected the app token (token_revoked)":        func(r *rig) { r.Revoke(r.config.AppToken) },
		"rejected the user token (token_revoked)":       func(r *rig) { r.Revoke(r.config.UserToken) },
		"bot token and app token are swapped":           func(r *rig) { r.config.BotToken, r.config.AppToken = r.config.AppToken, r.config.BotToken },
		"bot token and user token are swapped":          func(r *rig) { r.config.BotToken, r.config.UserToken = r.config.UserToken, r.config.BotToken },
		"user token stands where the bot token belongs": func(r *rig) { r.config.BotToken = r.config.UserToken },
	}
	for _, scope := range slices.Concat(botScopes, userScopes, []string{"connections:write"}) {
		cases["lacks the scope "+scope+"."] = func(r *rig) { r.RemoveScopes(scope) }
	}
	for want, spoil := range cases {
		t.Run(want, func(t *testing.T) {
			r := newRig(t)
			r.config.UserToken = r.UserToken(r.ana)
			spoil(r)
			if broken := r.broken(); len(broken) != 1 || !strings.Contains(broken[0], want) {
				t.Errorf("got %q", broken)
			}
		})
	}
}

func TestTheManifestAsksForWhatCheckDemands(t *testing.T) {
	data, err := os.ReadFile("../../docs/slack-manifest.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var manifest struct {
		OAuth struct{ Scopes struct{ Bot, User []string } } `yaml:"oauth_config"`
	}
	if err := yaml.Unmarshal(data, &manifest); err != nil {
		t.Fatal(err)
	}
	if scopes := manifest.OAuth.Scopes; !slices.Equal(scopes.Bot, botScopes) || !slices.Equal(scopes.User, userScopes) {
		t.Errorf("the manifest has %q", scopes)
	}
}

func TestTheSkillIsOffWithoutTokens(t *testing.T) {
	if off := Skill(New(Config{})).Off; !strings.Contains(off, "SLACK_BOT_TOKEN") {
		t.Errorf("got %q", off)
	}
}

func TestValidate(t *testing.T) {
	if err := (Config{BotToken: "nonsense", APIURL: "https://slack.com/api"}).Validate(); err != nil {
		t.Error(err)
	}
	for _, config := range []Config{{APIURL: "slack.com/api"}, {APIURL: "://"}, {SendsPerSecond: -1}} {
		if config.Validate() == nil {
			t.Errorf("%+v passed", config)
		}
	}
}
