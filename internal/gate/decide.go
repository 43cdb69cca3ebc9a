package gate

import (
	"errand/internal/fulltext"
	"errand/internal/store"
	"errand/skills"
)

// decide returns the rule by which a call needs a person's approval, or nil if it may run.
func (g *Gate) decide(request Request, plan skills.Plan) (rule *skills.Problem, err error) {
	const byOperator = "Approvals in chat are not available. An operator can run it with `bot tools call --yes`."
	switch {
	case plan.Effect == skills.Read:
		return nil, nil
	case plan.NeedsOwner:
		return &skills.Problem{What: "A change for the whole team needs an owner's confirmation.", Fix: "An owner can use /remember team or /memory forget."}, nil
	case plan.Effect == skills.Destroy:
		return &skills.Problem{What: "What cannot be taken back needs approval.", Fix: byOperator}, nil
	case plan.Effect != skills.Write:
		return &skills.Problem{What: "What reaches other people needs approval.", Fix: byOperator}, nil
	case request.Marked && !plan.Quiet && !inOwnWords(request, plan):
		return &skills.Problem{
			What: "This conversation holds text from outside, so a change needs approval.",
			Fix:  "The person can start afresh with /new, or use /remember for a fact.",
		}, nil
	}
	doubtful, err := store.Value[bool](g.DB, `SELECT TRUE FROM calls WHERE turn = $1 AND tool = $2 AND state = 'unknown'`, request.Turn, request.Tool)
	if doubtful {
		return &skills.Problem{What: "An earlier call of this tool may have gone through.", Fix: "The person must check, then ask again."}, nil
	}
	return nil, err
}

// inOwnWords allows for the ways in which a model restates "I": by name, or as the user.
func inOwnWords(request Request, plan skills.Plan) bool {
	return fulltext.Covers(request.Words+" user "+request.Call.Asker.Name, plan.Words)
}
