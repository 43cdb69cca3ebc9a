package drive

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"

	api "google.golang.org/api/drive/v3"

	"errand/platform/google"
	"errand/skills"
)

// A change is one call of a tool with its names resolved. The plan and the action come from the
// same value, so they cannot disagree.
type change struct {
	plan skills.Plan
	note note
	// apply makes the change to the file with this id, and returns that file.
	apply func(ctx context.Context, id string) (*api.File, error)
}

// A note is stored before a change starts. It holds ids, since the change itself may alter what a name finds.
type note struct {
	Receipt string `json:"receipt"`
	Plan    string `json:"plan"` // a hash
	// File is what is changed or made. It is empty for a new Doc, whose id only Drive can choose.
	File string `json:"file,omitempty"`
	// Keyed means that File is a generated id, under which Drive makes at most one file.
	Keyed  bool              `json:"keyed,omitempty"`
	Folder string            `json:"folder,omitempty"`
	Roles  map[string]string `json:"roles,omitempty"` // by grantee, once done; empty for no role of their own
}

// A proof returns the changed file if the noted change is in effect, and otherwise nil.
type proof func(session, context.Context, note) (*api.File, error)

func changing[In any](c *google.Client, resolve func(session, context.Context, In) (change, error), prove proof, def skills.Def[In]) skills.Tool {
	def.Prepare = func(ctx context.Context, call *skills.Call, in In) (skills.Plan, error) {
		resolved, err := within(ctx, c, call, func(s session) (change, error) { return resolve(s, ctx, in) })
		return resolved.plan, err
	}
	def.Run = func(ctx context.Context, call *skills.Call, in In) (skills.Result, error) {
		return within(ctx, c, call, func(s session) (skills.Result, error) {
			return s.once(ctx, prove, func() (change, error) { return resolve(s, ctx, in) })
		})
	}
	def.Lookup = func(ctx context.Context, call *skills.Call, _ In) (skills.Result, bool, error) {
		result, err := within(ctx, c, call, func(s session) (skills.Result, error) {
			_, result, err := s.earlier(ctx, prove)
			return result, err
		})
		return result, result.Text != "", err
	}
	return skills.NewTool(def)
}

// earlier returns the note of this call's earlier attempt, if any, and its receipt if it took effect.
func (s session) earlier(ctx context.Context, prove proof) (*note, skills.Result, error) {
	stored, err := s.call.Checkpoint.Load()
	if err != nil || stored == "" {
		return nil, skills.Result{}, err
	}
	var saved note
	if err := json.Unmarshal([]byte(stored), &saved); err != nil {
		return nil, skills.Result{}, err
	}
	changed, err := prove(s, ctx, saved)
	if err != nil || changed == nil {
		return &saved, skills.Result{}, err
	}
	return &saved, saved.result(changed), nil
}

// once makes a change. It tries a second time only under the same generated id and the same plan.
func (s session) once(ctx context.Context, prove proof, resolve func() (change, error)) (skills.Result, error) {
	saved, result, err := s.earlier(ctx, prove)
	if err != nil || result.Text != "" {
		return result, err
	}
	next, err := resolve()
	if err != nil {
		return skills.Result{}, err
	}
	next.note.Plan = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%#v", next.plan)))
	if saved == nil {
		saved = &next.note
		if err := s.begin(ctx, saved); err != nil {
			return skills.Result{}, err
		}
	} else if !saved.Keyed || saved.Plan != next.note.Plan {
		return skills.Result{}, &skills.Problem{
			What:  "An earlier attempt has left no trace in Drive so far, and cannot safely be repeated.",
			Fix:   "Look in Drive before asking again.",
			Cause: skills.ErrUnclear,
		}
	}
	changed, err := next.apply(ctx, saved.File)
	if saved.Keyed && google.Status(err) == http.StatusConflict {
		// The earlier attempt has arrived after all.
		var made file
		made, err = s.get(ctx, saved.File, "")
		changed = made.File
	}
	if err != nil {
		return skills.Result{}, err
	}
	return saved.result(changed), nil
}

func (s session) begin(ctx context.Context, n *note) error {
	if n.Keyed {
		generated, err := s.Files.GenerateIds().Count(1).Context(ctx).Do()
		if err != nil {
			return err
		}
		if len(generated.Ids) == 0 {
			return &skills.Problem{What: "Drive gave no id for the new file.", Fix: "Try again."}
		}
		n.File = generated.Ids[0]
	}
	data, err := json.Marshal(n)
	if err == nil {
		err = s.call.Checkpoint.Save(string(data))
	}
	if err != nil {
		return &skills.Problem{What: "The bot cannot store its progress, so it changed nothing.", Fix: "An owner should check its disk and log.", Cause: err}
	}
	return nil
}

func (n note) result(changed *api.File) skills.Result {
	return skills.Text("%s: %s\nid %s", n.Receipt, changed.WebViewLink, changed.Id)
}

func (c *change) detail(label, value string) {
	c.plan.Details = append(c.plan.Details, skills.Detail{Label: label, Value: value})
}
