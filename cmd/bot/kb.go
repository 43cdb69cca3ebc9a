package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/term"

	"errand/daemon"
	"errand/internal/text"
	"errand/memory"
)

type kbCmd struct {
	Add    kbAddCmd    `cmd:"" help:"Add files, folders or web pages for the whole team. Adding one again replaces it."`
	List   kbListCmd   `cmd:"" default:"withargs" help:"List the team's documents."`
	Remove kbRemoveCmd `cmd:"" help:"Remove documents."`
	Search kbSearchCmd `cmd:"" help:"Search them."`
}

// progress draws a bar on a screen, and elsewhere writes a line now and then.
func progress(doing string) func(done, total int) {
	const width, linesEvery = 30, 100
	screen, written := term.IsTerminal(int(os.Stderr.Fd())), 0
	return func(done, total int) {
		switch {
		case screen && done >= total:
			fmt.Fprint(os.Stderr, "\r\x1b[K")
		case screen:
			filled := width * done / total
			fmt.Fprintf(os.Stderr, "\r%s [%s%s] %d/%d", doing, strings.Repeat("#", filled), strings.Repeat("-", width-filled), done, total)
		case done-written >= linesEvery:
			written = done
			fmt.Fprintf(os.Stderr, "%s %d/%d\n", doing, done, total)
		}
	}
}

type kbAddCmd struct {
	agentFlag
	Sources []string `arg:"" name:"source" help:"A PDF, Word, HTML, Markdown, text or CSV file; a folder; or a URL."`
}

func (c kbAddCmd) Run(a *app, bot *daemon.Bot) error {
	knowledge, err := bot.Knowledge(c.Agent)
	if err != nil {
		return err
	}
	sources, passedOver, err := knowledge.Expand(c.Sources)
	if err != nil {
		return err
	}
	var failures []string
	passages, reading := 0, progress("Reading")
	for i, source := range sources {
		reading(i, len(sources))
		document, err := knowledge.AddSource(a.ctx, source)
		if a.ctx.Err() != nil {
			return a.ctx.Err()
		}
		if passages += document.Chunks; err != nil {
			failures = append(failures, fmt.Sprintf("%s: %v", source, err))
		}
	}
	reading(len(sources), len(sources))
	fmt.Printf("Documents added: %d, with %d passages.\n", len(sources)-len(failures), passages)
	if passedOver > 0 {
		fmt.Fprintf(os.Stderr, "Files passed over, as hidden, links or of other types: %d.\n", passedOver)
	}
	if err := knowledge.Catch(a.ctx, progress("Embedding")); err != nil {
		fmt.Fprintf(a.stderr, "\nThey are searched by keyword until the daemon, or the next `bot kb add`, has embedded them. %v\n", err)
	}
	if len(failures) > 0 {
		return fmt.Errorf("not added:\n%s", strings.Join(failures, "\n"))
	}
	return nil
}

type kbListCmd struct {
	agentFlag
	JSON bool `help:"Print JSON."`
}

type documentRow struct {
	ID       int64     `json:"id"`
	Source   string    `json:"source"`
	Pages    int       `json:"pages"`
	Passages int       `json:"passages"`
	Added    time.Time `json:"added"`
}

func (c kbListCmd) Run(bot *daemon.Bot) error {
	knowledge, err := bot.Knowledge(c.Agent)
	if err != nil {
		return err
	}
	documents, err := knowledge.Documents(knowledge.View)
	if err != nil {
		return err
	}
	var rows []documentRow
	for _, d := range documents {
		rows = append(rows, documentRow{d.ID, d.Source, d.Pages, d.Chunks, d.At})
	}
	return printRows(c.JSON, rows, "ID\tADDED\tPAGES\tPASSAGES\tSOURCE", func(r documentRow) []string {
		return []string{fmt.Sprint(r.ID), r.Added.Format(time.DateOnly), fmt.Sprint(r.Pages), fmt.Sprint(r.Passages), text.Line(r.Source)}
	})
}

type kbRemoveCmd struct {
	agentFlag
	Sources []string `arg:"" name:"source" help:"A document's number or source, or a folder that was added."`
}

func (c kbRemoveCmd) Run(bot *daemon.Bot) error {
	knowledge, err := bot.Knowledge(c.Agent)
	if err != nil {
		return err
	}
	all, err := knowledge.Documents(knowledge.View)
	for _, source := range c.Sources {
		var names []string
		path, _ := filepath.Abs(source) // as it was added
		for _, document := range all {
			if strings.HasPrefix(document.Source+string(filepath.Separator), path+string(filepath.Separator)) {
				names = append(names, fmt.Sprint(document.ID))
			}
		}
		if len(names) == 0 {
			names = []string{source}
		}
		for _, name := range names {
			if err == nil {
				var removed memory.Document
				removed, err = knowledge.Remove(knowledge.View, name)
				err = report(err, "Removed", text.Line(removed.Source))
			}
		}
	}
	return err
}

type kbSearchCmd struct {
	agentFlag
	Query []string `arg:"" help:"A question or some words."`
	Limit uint8    `help:"How many passages." default:"5"`
	JSON  bool     `help:"Print JSON."`
}

func (c kbSearchCmd) Run(a *app, bot *daemon.Bot) error {
	knowledge, err := bot.Knowledge(c.Agent)
	if err != nil {
		return err
	}
	hits, note, err := knowledge.Search(a.ctx, knowledge.View, strings.Join(c.Query, " "), int(c.Limit))
	if err != nil {
		return err
	}
	if note != "" {
		fmt.Fprintln(a.stderr, note)
	}
	return printRows(c.JSON, hits, "SCORE\tSOURCE\tPAGE\tTEXT", func(h memory.Hit) []string {
		return []string{fmt.Sprintf("%.2f", h.Score), text.Line(h.Source), strings.TrimPrefix(fmt.Sprint(h.Page), "0"), text.Clip(text.Line(h.Text), 160)}
	})
}
