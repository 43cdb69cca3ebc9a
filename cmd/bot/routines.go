package main

import (
	"fmt"

	"github.com/alecthomas/kong"

	"errand/daemon"
	"errand/internal/budget"
	"errand/internal/text"
)

type routinesCmd struct {
	List   routinesListCmd  `cmd:"" default:"withargs" help:"List everyone's routines."`
	Pause  routineChangeCmd `cmd:"" help:"Pause a routine."`
	Resume routineChangeCmd `cmd:"" help:"Resume a routine."`
	Now    routineChangeCmd `cmd:"" name:"run" help:"Have the daemon run a routine now."`
	Delete routineChangeCmd `cmd:"" help:"Delete a routine."`
}

type routinesListCmd struct {
	JSON bool `help:"Print JSON."`
}

func (c routinesListCmd) Run(bot *daemon.Bot) error {
	rows, err := bot.Routines()
	if err != nil {
		return err
	}
	return printRows(c.JSON, rows, "ID\tNAME\tCREATOR\tSTATE\tRUNS", func(r daemon.RoutineRow) []string {
		return []string{fmt.Sprint(r.ID), r.Name, r.Creator, r.State, text.Line(r.Status)}
	})
}

type routineChangeCmd struct {
	ID int64 `arg:"" help:"The routine's number."`
}

func (c routineChangeCmd) Run(command *kong.Context, bot *daemon.Bot) error {
	done, err := bot.ChangeRoutine(command.Selected().Name, c.ID)
	return report(err, done)
}

type usageCmd struct {
	Days uint16 `help:"How many days, today included." default:"30"`
	JSON bool   `help:"Print JSON."`
}

func (c usageCmd) Run(bot *daemon.Bot) error {
	uses, err := bot.Usage(int(c.Days))
	if err != nil {
		return err
	}
	if !c.JSON {
		total := budget.Total(uses)
		total.Person = "TOTAL"
		uses = append(uses, total)
	}
	return printRows(c.JSON, uses, "PERSON\tAGENT\tROUTINE\tMODEL\tCALLS\tINPUT\tCACHED\tOUTPUT\tCOST", func(u budget.Use) []string {
		routine, cost := "-", "-"
		if u.Routine != 0 {
			routine = fmt.Sprint(u.Routine)
		}
		if u.Cost > 0 {
			cost = fmt.Sprintf("%.4f", u.Cost)
		}
		return []string{text.Line(u.Person), u.Agent, routine, u.Model, fmt.Sprint(u.Calls), fmt.Sprint(u.Input), fmt.Sprint(u.Cached), fmt.Sprint(u.Output), cost}
	})
}
