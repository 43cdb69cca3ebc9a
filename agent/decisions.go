package agent

import (
	"context"
	"fmt"

	"errand/internal/gate"
	"errand/internal/inbox"
	"errand/llm"
)

// undecided returns the approvals of this turn's decision whose outcome is not in the journal yet.
func (t *turn) undecided() (open []gate.Approval, err error) {
	decision := t.Items[0]
	for _, id := range decision.Approvals {
		approval, _, err := gate.Load(t.DB, id)
		if err != nil {
			return nil, err
		}
		if approval.Runnable() || decision.State == inbox.Waiting {
			open = append(open, approval)
		}
	}
	return open, nil
}

// carryOut runs the calls that a person has approved, and commits each with its receipt.
func (t *turn) carryOut(ctx context.Context) error {
	if t.Items[0].Kind != inbox.Decision {
		return nil
	}
	open, err := t.undecided()
	if err != nil {
		return err
	}
	for _, approval := range open {
		if !approval.Runnable() {
			t.report(approval, approval.Ending(), len(open))
			continue
		}
		t.progress.Show(t.said, "", "Running `"+approval.Tool+"`…")
		request := t.approvedRequest(approval, len(open))
		outcome, err := t.Gate.Do(t.forSubagents(ctx), request)
		if err != nil {
			return err
		}
		t.progress.Hide()
		t.report(approval, outcome, len(open))
		if err := t.commit(); err != nil {
			return err
		}
	}
	return t.commit(t.postCards)
}

// abandonDecision closes the approved calls that this turn will not run.
func (t *turn) abandonDecision(why string) error {
	open, err := t.undecided()
	for _, approval := range open {
		if !approval.Runnable() {
			continue
		}
		outcome, err := t.Gate.Abandon(t.approvedRequest(approval, len(open)), why)
		if err != nil {
			return err
		}
		t.report(approval, outcome, len(open))
	}
	return err
}

func (t *turn) approvedRequest(approval gate.Approval, of int) gate.Request {
	// The plan may be older than this context, and brings its mark along.
	t.session.Marked = t.session.Marked || approval.Marked
	request := t.gateRequest(openCall{Call: llm.Call{Name: approval.Tool, Arguments: approval.Arguments}, key: approval.Key, of: of})
	request.Approval = &approval
	return request
}

func (t *turn) report(approval gate.Approval, outcome gate.Outcome, of int) {
	if t.Items[0].State == inbox.Waiting {
		t.untaken = append(t.untaken, t.Items[0])
	}
	result := t.absorb(openCall{Call: llm.Call{Name: approval.Tool}, key: approval.Key, of: of}, outcome)
	told := fmt.Sprintf("[Outcome of request #%d, %s. The person has its receipt.]\n%s", approval.ID, approval.Tool, result)
	t.append(outcomeEntry(llm.Message{Role: llm.User, Text: told}, outcome))
}
