package main

import (
	"cmp"
	"time"

	"errand/daemon"
	"errand/internal/gate"
	"errand/internal/text"
)

type auditCmd struct {
	Tool  string `help:"Only tools whose names start so, such as gmail." placeholder:"NAME"`
	Limit uint16 `help:"How many calls." default:"50"`
	JSON  bool   `help:"Print JSON, with whole arguments."`
}

func (c auditCmd) Run(bot *daemon.Bot) error {
	entries, err := bot.Audit(c.Tool, int(c.Limit))
	if err != nil {
		return err
	}
	return printRows(c.JSON, entries, "TIME\tASKED BY\tTOOL\tACCOUNT\tDECIDED BY\tOUTCOME\tARGUMENTS", func(e gate.AuditEntry) []string {
		if e.Private {
			e.Arguments = "(private)"
		}
		cells := []string{e.At.Format(time.DateTime), e.Asker, e.Tool, e.Account, e.ApprovedBy + e.DeniedBy, string(e.Outcome), e.Arguments}
		for i, cell := range cells {
			cells[i] = cmp.Or(text.Clip(text.Line(cell), 80), "-")
		}
		return cells
	})
}
