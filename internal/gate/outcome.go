package gate

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"errand/internal/markdown"
	"errand/internal/store"
	"errand/internal/text"
	"errand/skills"
)

// State is how far a call has come.
type State string

const (
	Pending  State = "pending" // it waits for approval
	Approved State = "approved"
	Denied   State = "denied"
	Expired  State = "expired"
	Replaced State = "replaced" // by a changed call
	Running  State = "running"
	Done     State = "done"
	Failed   State = "failed"
	Refused  State = "refused"
	Moved    State = "moved"   // it needs the asker's direct chat
	Unknown  State = "unknown" // it may or may not have taken effect
)

const receiptBytes = 400

var errDenied = &skills.Problem{What: "The config denies this tool.", Fix: "An owner can change that under `agents`, in `approvals`."}

// An Outcome is what became of a Request. Its Text is for the model.
type Outcome struct {
	skills.Result
	State State
	// Marks says that the text may hold an outsider's words.
	Marks bool
	// Computed says that the model's own code may have run.
	Computed bool
	// Notice is Markdown for the person, whatever the model makes of the outcome.
	Notice string
	// Topic is set where one such notice a turn is enough.
	Topic string

	call call
}

func (c *call) done(result skills.Result) Outcome {
	return Outcome{State: Done, Result: result, Marks: !c.tool.Trusted || result.Outside}
}

func (c *call) unknown() Outcome {
	return Outcome{
		State:  Unknown,
		Result: skills.Text("Outcome unknown: %s may or may not have taken effect. Do not repeat it; the person has been asked to check.", c.Tool),
		Notice: fmt.Sprintf("⚠️ I cannot tell whether %s went through, so I have not repeated it. Please check before you ask again.", c.name()),
	}
}

func (c *call) failed(err error) Outcome {
	outcome := Outcome{State: Failed, Marks: !c.tool.Trusted, Result: skills.Text("Error: %v", err)}
	if tell, ok := errors.AsType[*skills.Tell](err); ok {
		if outcome.Notice = tell.Person; c.Approval == nil {
			outcome.Topic = "sign-in"
		}
	}
	if problem, ok := errors.AsType[*skills.Problem](err); ok && problem.Cause != nil {
		slog.Warn("a tool failed", "tool", c.Tool, "cause", problem.Cause)
	}
	switch {
	case errors.Is(err, errPanic):
		outcome.Notice = fmt.Sprintf("⚠️ The tool `%s` crashed. The bot's log has the details.", c.Tool)
	case errors.Is(err, errDenied):
		outcome.State = Refused
	case errors.Is(err, skills.ErrPersonal):
		outcome.State, outcome.Text = Moved, "This needs a personal account, so the request has moved to the person's direct chat."
	}
	return outcome
}

func (c *call) name() string {
	if c.Approval != nil {
		return c.Approval.title()
	}
	return "`" + c.Tool + "`"
}

// finish adds the receipt, which is written from the outcome and never by the model.
func (c *call) finish(outcome Outcome) Outcome {
	outcome.call, outcome.Text = *c, c.Scrub.Replace(cmp.Or(outcome.Text, "Done."))
	outcome.Computed = c.runsCode && outcome.State != Pending
	firstLine, _, _ := strings.Cut(outcome.Text, "\n")
	firstLine = markdown.Literal(text.Clip(firstLine, receiptBytes))
	switch outward := c.effect == skills.Send || c.effect == skills.Destroy; {
	case outcome.State == Done && c.Approval != nil && c.effect == skills.Read:
		outcome.Notice = "✅ Done: " + c.name()
	case outcome.State == Done && (c.Approval != nil || outward):
		outcome.Notice = "✅ Done: " + c.name() + "\n" + firstLine
	case c.Approval != nil && (outcome.State == Failed || outcome.State == Refused || outcome.State == Moved):
		outcome.Notice = strings.TrimSpace("❌ Not done: " + c.name() + "\n" + firstLine + "\n\n" + outcome.Notice)
	}
	return outcome
}

// Record stores the outcome. It belongs in the transaction that stores what the model is told.
func (o Outcome) Record(tx *store.Tx) error {
	if o.State == Pending || o.State == Denied {
		return nil // stored with its approval
	}
	return o.call.record(tx, o.State)
}

func (c *call) record(tx *store.Tx, state State) error {
	account := c.Call.Account
	private := c.Call.Room.Direct || state == Moved
	return tx.Exec(`
		INSERT INTO calls (key, conversation, turn, person, tool, arguments, effect, account, private, state, basis, at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12) ON CONFLICT (key) DO UPDATE SET turn = $3, state = $10`,
		c.Call.Key, c.Call.Conversation, c.Turn, c.Call.Asker.ID, c.Tool, c.Scrub.Replace(c.Arguments), c.effect, account.Name, private, state, c.basis, store.Now())
}
