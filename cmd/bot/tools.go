package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"errand/daemon"
	"errand/internal/text"
	"errand/skills"
)

type agentFlag struct {
	Agent string `help:"The agent. Default: the one that answers where no other does." placeholder:"NAME"`
}

type toolsCmd struct {
	List toolsListCmd `cmd:"" default:"withargs" help:"List every tool that the agent could call."`
	Call toolsCallCmd `cmd:"" help:"Run one tool as the first owner, and print what the model would see."`
}

type toolsListCmd struct {
	agentFlag
	JSON bool `help:"Print JSON."`
}

type toolRow struct {
	Name        string          `json:"name"`
	Skill       string          `json:"skill"`
	Effect      skills.Effect   `json:"effect"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
}

func (c toolsListCmd) Run(a *app, bot *daemon.Bot) error {
	set, err := bot.Skills(c.Agent)
	if err != nil {
		return err
	}
	var rows []toolRow
	for _, skill := range set.Ready() {
		tools, err := skill.AllTools(a.ctx)
		if err != nil {
			fmt.Fprintf(a.stderr, "%s is left out: %v\n", skill.ID, err)
		}
		for _, tool := range tools {
			rows = append(rows, toolRow{tool.Name, skill.ID, tool.Effect, tool.Description, tool.Parameters()})
		}
	}
	return printRows(c.JSON, rows, "TOOL\tEFFECT\tDESCRIPTION", func(r toolRow) []string {
		summary, _, _ := strings.Cut(r.Description, ". ")
		return []string{r.Name, string(r.Effect), text.Clip(text.Line(summary), 110)}
	})
}

type toolsCallCmd struct {
	agentFlag
	Name      string `arg:"" help:"The tool."`
	Arguments string `arg:"" name:"json" optional:"" help:"Its arguments."`
	Yes       bool   `help:"Approve a call that would ask."`
}

func (c toolsCallCmd) Run(a *app, bot *daemon.Bot) error {
	result, err := bot.CallTool(a.ctx, daemon.ToolCall{Agent: c.Agent, Name: c.Name, Arguments: c.Arguments, Approved: c.Yes}, os.Stderr)
	return report(err, result)
}

func printRows[T any](asJSON bool, rows []T, header string, cells func(T) []string) error {
	if asJSON {
		encoder := json.NewEncoder(os.Stdout)
		encoder.SetIndent("", "  ")
		return encoder.Encode(append([]T{}, rows...))
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, header)
	for _, row := range rows {
		fmt.Fprintln(table, strings.Join(cells(row), "\t"))
	}
	return table.Flush()
}
