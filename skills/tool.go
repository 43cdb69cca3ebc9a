package skills

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
)

// A Result is what a tool hands back.
type Result struct {
	Text  string // for the model
	Files []File // for the chat
	// Pictures are images for the model to see.
	Pictures []File
	// Loads names what the model is offered from now on: a skill's id, or "id/tool" for one tool of it.
	Loads []string
	// Proposes are further calls that this one has shown to be needed, such as a grant.
	// They go through the gate like the model's own.
	Proposes []Proposal
	// Relayed says that the text may hold what a model wrote elsewhere, so its URLs do not count as incoming.
	Relayed bool
	// Outside says that this result of a Trusted tool holds an outsider's words after all.
	Outside bool
}

// A Proposal is a tool's name with its arguments.
type Proposal struct {
	Tool      string
	Arguments json.RawMessage
}

// Text returns a Result of formatted text.
func Text(format string, args ...any) Result { return Result{Text: fmt.Sprintf(format, args...)} }

// A Def declares a tool whose arguments are the struct In. A field without omitempty is
// required, and its jsonschema tag describes it to the model.
type Def[In any] struct {
	Name        string // <skill>_<action>
	Description string
	Effect      Effect // Send if empty
	Always      bool   // offered before its skill is loaded, so every request pays for it
	Trusted     bool   // the result never holds an outsider's words
	Repeatable  bool   // running it twice with the same Call.Key has the effect of once
	Timeout     time.Duration
	// Schema, if set, stands in for the schema of In, which is then usually json.RawMessage.
	// It is called once, on first use. Arguments go unchecked if what it returns cannot be resolved.
	Schema func() json.RawMessage

	Run func(context.Context, *Call, In) (Result, error)
	// Prepare is optional and only reads. It gives the plan where the arguments do not tell it all.
	Prepare func(context.Context, *Call, In) (Plan, error)
	// Lookup is optional. After an unclear outcome it reports whether the call took effect.
	Lookup func(context.Context, *Call, In) (result Result, done bool, err error)
}

// A Tool is a Def with its argument type erased.
type Tool struct {
	Name        string
	Description string
	Effect      Effect
	Always      bool
	Trusted     bool
	Repeatable  bool
	Timeout     time.Duration

	// Parameters returns the JSON Schema of the arguments.
	Parameters func() json.RawMessage
	// Bind checks the arguments. Its error is meant for the model.
	Bind func(call *Call, args json.RawMessage) (Bound, error)

	takesAccount bool
}

// Bound is a tool with checked arguments.
type Bound struct {
	Prepare func(context.Context) (Plan, error)
	Run     func(context.Context) (Result, error)
	Lookup  func(context.Context) (result Result, done bool, err error)
}

// DefaultTimeout limits a tool that sets none.
const DefaultTimeout = 2 * time.Minute

// NewTool makes a Tool. The schema is derived on first use, so an unused tool costs nothing at start.
func NewTool[In any](def Def[In]) Tool {
	def.Effect = cmp.Or(def.Effect, Send)
	checked := func() *jsonschema.Resolved { return must(schemaOf[In]().Resolve(nil)) }
	offered := func() json.RawMessage {
		// Unknown arguments are refused all the same; saying so would cost every request.
		schema := schemaOf[In]()
		schema.AdditionalProperties = nil
		return must(json.Marshal(schema))
	}
	schema := sync.OnceValue(offered)
	if def.Schema != nil {
		schema = sync.OnceValue(def.Schema)
		checked = func() *jsonschema.Resolved { return resolve(schema()) }
	}
	resolved := sync.OnceValue(checked)
	return Tool{
		Name: def.Name, Description: def.Description, Effect: def.Effect,
		Always: def.Always, Trusted: def.Trusted, Repeatable: def.Repeatable,
		Timeout:    cmp.Or(def.Timeout, DefaultTimeout),
		Parameters: schema,
		Bind: func(call *Call, args json.RawMessage) (Bound, error) {
			if len(bytes.TrimSpace(args)) == 0 {
				args = json.RawMessage("{}")
			}
			var in In
			if err := decodeArguments(resolved(), args, &in); err != nil {
				return Bound{}, &Problem{
					What: fmt.Sprintf("Invalid arguments for %s: %v.", def.Name, err),
					Fix:  fmt.Sprintf("Call it again with this schema: %s", schema()),
				}
			}
			return def.bind(call, in, args), nil
		},
	}
}

func (def Def[In]) bind(call *Call, in In, args json.RawMessage) Bound {
	return Bound{
		Run: func(ctx context.Context) (Result, error) { return def.Run(ctx, call, in) },
		Prepare: func(ctx context.Context) (plan Plan, err error) {
			if def.Prepare != nil {
				plan, err = def.Prepare(ctx, call, in)
			}
			plan.Effect, plan.Summary = cmp.Or(plan.Effect, def.Effect), cmp.Or(plan.Summary, "Run "+def.Name)
			if len(plan.Details) == 0 {
				plan.Details = []Detail{{"Arguments", string(args)}}
			}
			return plan, err
		},
		Lookup: func(ctx context.Context) (Result, bool, error) {
			if def.Lookup == nil {
				return Result{}, false, nil
			}
			return def.Lookup(ctx, call, in)
		},
	}
}
