package skills

// Effect is what a call does to the world. The gate decides by it.
type Effect string

const (
	Read    Effect = "read"
	Write   Effect = "write"   // reversible, and inside the team
	Send    Effect = "send"    // reaches others or the public
	Destroy Effect = "destroy" // cannot be taken back
)

// A Plan says what one call would do, with names resolved. The gate sees only this.
// The same arguments and the same outside state must give an equal plan.
type Plan struct {
	Effect  Effect   `json:"effect"`
	Summary string   `json:"summary"`           // "Post in #general"
	Details []Detail `json:"details,omitempty"` // the exact recipients and content
	Files   []File   `json:"files,omitempty"`
	// Destinations are everyone and everything that the call reaches: "ana@example.com", "slack:C123",
	// a host. A standing rule must name them all, so a plan that cannot list them all lists none.
	Destinations []string `json:"destinations,omitempty"`
	// Quiet marks a Write that nobody else can see and that overwrites nothing.
	Quiet bool `json:"quiet,omitempty"`
	// Words is the text that a Write stores. It is the asker's wish if they just wrote it themselves.
	Words string `json:"words,omitempty"`
	// Public marks what anyone may come to see. No standing rule can allow it.
	Public bool `json:"public,omitempty"`
	// Task lets the person allow such calls to these Destinations for the rest of the task, instead of for good.
	Task bool `json:"task,omitempty"`
	// Waived says that an owner has chosen that this need not ask.
	Waived bool `json:"waived,omitempty"`
	// URLs are addresses that the call contacts, as the model wrote them.
	URLs []string `json:"urls,omitempty"`
	// Headers says that the model supplied request headers.
	Headers bool `json:"headers,omitempty"`
	// NeedsOwner marks a change for the whole team.
	NeedsOwner bool `json:"needs_owner,omitempty"`
}

// A Detail is one labelled line of a Plan.
type Detail struct {
	Label string `json:"label"`
	Value string `json:"value"`
}
