package commands

import (
	"fmt"
	"strconv"
	"strings"

	"errand/internal/budget"
	"errand/internal/markdown"
	"errand/internal/routines"
	"errand/internal/text"
)

func showRoutines(in *invocation) (string, error) {
	if action, number := text.CutWord(in.arguments); action != "" {
		id, _ := strconv.ParseInt(strings.TrimPrefix(number, "#"), 10, 64) // what is no number finds nothing
		return in.Routines.Change(in.tx, in.asker, action, id, in.item.Key)
	}
	visible, err := routines.Visible(in.tx, in.call())
	if len(visible) == 0 {
		return "There are no routines here. Ask me for one: a reminder, a morning brief, inbox triage.", err
	}
	var lines []string
	for _, r := range visible {
		lines = append(lines, fmt.Sprintf("- **%d** %s: %s", r.ID, markdown.Literal(r.Name), markdown.Literal(r.Status())))
	}
	return strings.Join(lines, "\n") + "\n\n" + in.typed("routines pause N") + ", or resume, run, delete.", nil
}

func usage(in *invocation) (string, error) {
	lines := []string{"Your tokens:"}
	for _, span := range []struct {
		name string
		days int
	}{{"Today", 1}, {"In 30 days", 30}} {
		uses, err := in.Ledger.Report(in.tx, span.days, in.asker.ID)
		if err != nil {
			return "", err
		}
		lines = append(lines, "- "+span.name+": "+budget.Total(uses).Amount())
		for _, use := range uses {
			if use.Routine != 0 {
				lines = append(lines, fmt.Sprintf("  - of that, routine %d: %s", use.Routine, use.Amount()))
			}
		}
	}
	if limit := in.Ledger.Person; limit.Tokens > 0 {
		lines = append(lines, fmt.Sprintf("- Daily cap: %d tokens", limit.Tokens))
	}
	if limit := in.Ledger.Person; limit.Cost > 0 {
		lines = append(lines, fmt.Sprintf("- Daily cap: a cost of %.2f", limit.Cost))
	}
	return strings.Join(lines, "\n"), nil
}
