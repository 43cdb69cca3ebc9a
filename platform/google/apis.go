package google

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"google.golang.org/api/googleapi"

	"errand/skills"
)

const (
	scopeRoot     = "https://www.googleapis.com/auth/"
	emailScope    = scopeRoot + "userinfo.email"
	fullMailScope = "https://mail.google.com/"
)

// An api is one of Google's services.
type api struct {
	skill    string
	title    string
	host     string
	basePath string
	scope    string
	whoAmI   string // a cheap path whose answer holds the account's address
}

func apis() []api {
	return []api{
		{"gmail", "Gmail", gmailRoot, "", scopeRoot + "gmail.modify", "gmail/v1/users/me/profile"},
		{"calendar", "Calendar", apiRoot, "calendar/v3/", scopeRoot + "calendar", "calendar/v3/calendars/primary"},
		{"drive", "Drive", apiRoot, "drive/v3/", scopeRoot + "drive", "drive/v3/about?fields=user"},
	}
}

// findAPI panics if there is none, which is a mistake in a skill's declaration.
func findAPI(match func(api) bool) api {
	all := apis()
	return all[slices.IndexFunc(all, match)]
}

// grantedBy counts narrower scopes too, since a token from the config may have them. Google refuses what they lack.
func (a api) grantedBy(scopes []string) bool {
	return slices.ContainsFunc(scopes, func(scope string) bool {
		return strings.HasPrefix(scope, scopeRoot+a.skill) || a.skill == "gmail" && scope == fullMailScope
	})
}

func granted(scopes []string) []api {
	return slices.DeleteFunc(apis(), func(a api) bool { return !a.grantedBy(scopes) })
}

// titles lists services as "Gmail, Calendar and Drive".
func titles(list []api) (text string) {
	for i, a := range list {
		switch i {
		case 0:
		case len(list) - 1:
			text += " and "
		default:
			text += ", "
		}
		text += a.title
	}
	return text
}

// identify finds whose a token is, through the first service that its scopes reach and that answers.
func (c *Client) identify(ctx context.Context, t token) (address string, err error) {
	sources := granted(t.scopes)
	if slices.Contains(t.scopes, emailScope) {
		sources = slices.Insert(sources, 0, api{host: apiRoot, whoAmI: "oauth2/v2/userinfo"})
	}
	for _, a := range sources {
		if address, err = c.whoAmI(ctx, a, t); address != "" || err != nil && !refused(err) {
			return address, err
		}
	}
	return "", nil
}

func (c *Client) whoAmI(ctx context.Context, a api, t token) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.root(a)+a.whoAmI, nil)
	if err != nil {
		return "", &skills.Problem{What: "platform.google.api_url is not an address.", Cause: err}
	}
	response, err := c.httpClient(a, func(context.Context, string) (string, error) { return t.access, nil }).Do(request)
	if err != nil {
		return "", Explain(err)
	}
	defer response.Body.Close()
	var answer struct {
		Email, EmailAddress, ID string
		User                    struct{ EmailAddress string }
	}
	if err = googleapi.CheckResponse(response); err == nil {
		err = json.NewDecoder(response.Body).Decode(&answer)
	}
	return strings.ToLower(cmp.Or(answer.Email, answer.EmailAddress, answer.User.EmailAddress, answer.ID)), Explain(err)
}
