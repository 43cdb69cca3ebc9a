package skills

import (
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
)

// An Account is a login to a service that a call acts through.
type Account struct {
	ID   int64  // the service's own handle on it
	Name string // such as its mail address
	// Shared means that an owner lent it to this asker or room. Otherwise it is the asker's own.
	Shared bool
}

const accountArgument = "account"

// NamedAccount returns the optional account argument of a call.
func NamedAccount(args json.RawMessage) (named string, err error) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(args, &fields) == nil && fields[accountArgument] != nil && json.Unmarshal(fields[accountArgument], &named) != nil {
		return "", &Problem{What: "The account argument must be a string."}
	}
	return named, nil
}

// withAccountArgument offers the argument to the model, and keeps it from the tools.
func withAccountArgument(tools []Tool) []Tool {
	tools = slices.Clone(tools)
	for i, inner := range tools {
		if inner.takesAccount {
			continue
		}
		tools[i].takesAccount = true
		tools[i].Parameters = sync.OnceValue(func() json.RawMessage {
			schema := jsonschema.Schema{Properties: map[string]*jsonschema.Schema{}}
			_ = json.Unmarshal(inner.Parameters(), &schema) // it was a Schema a moment ago
			schema.Properties[accountArgument] = &jsonschema.Schema{Type: "string"}
			return must(json.Marshal(schema))
		})
		tools[i].Bind = func(call *Call, args json.RawMessage) (Bound, error) {
			var fields map[string]json.RawMessage
			if json.Unmarshal(args, &fields) == nil && fields[accountArgument] != nil {
				delete(fields, accountArgument)
				args = must(json.Marshal(fields))
			}
			return inner.Bind(call, args)
		}
	}
	return tools
}

// ErrPersonal says that a call in a shared room needs an account that only the asker may see.
// The request then moves to their direct chat.
var ErrPersonal = errors.New("this needs a personal account, which is used only in a direct chat")

// A Tell is a failure with a message that must reach the person exactly, such as a sign-in link.
type Tell struct {
	Person string // Markdown, which the model does not see
	Model  string
}

func (t *Tell) Error() string { return t.Model }

// Allow lists who a shared credential serves: Everyone, Owners, and people and rooms by their ids,
// such as "slack:U012AB3CD" or "telegram:-100123". The gateway's name may be left out.
type Allow []string

// The groups that an Allow can name.
const (
	Everyone = "everyone"
	Owners   = "owners"
)

// Permits reports whether the list names the call's asker or its room.
func (a Allow) Permits(call *Call) bool {
	names := func(gateway, id string) bool { return slices.Contains(a, id) || slices.Contains(a, gateway+":"+id) }
	for gateway, user := range call.Asker.Accounts {
		if names(gateway, user) {
			return true
		}
	}
	return slices.Contains(a, Everyone) || call.Asker.Owner && slices.Contains(a, Owners) || names(call.Room.Gateway, call.Room.Chat)
}
