// Package setup is `bot init`: it asks for a model and chat apps, tries each, and writes the config.
package setup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"errand/skills"
)

// Run writes a new config at path, or adds a model to one that has none. It changes nothing that is there.
func Run(ctx context.Context, path string, in *os.File, out io.Writer) error {
	existing, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if regexp.MustCompile(`(?m)^\W?"?llm"?\s*:|\A\s*\{|\x00`).Match(existing) {
		return &skills.Problem{What: path + " exists already.", Fix: "Edit its llm block, or name a new file with --config."}
	}
	d := newDialogue(ctx, in, out)
	text, err := d.model()
	if err != nil {
		return err
	}
	if len(existing) > 0 {
		text = "\n" + text
	} else {
		block, err := d.gateways(apps())
		if err != nil {
			return err
		}
		text = "# Errand's config. It holds secrets: keep it out of version control.\n" + text + block
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Close()); err == nil {
		d.say("\nWrote %s. Start the bot with: bot --config %s", path, path)
	}
	return err
}

// entry is a line of the config whose value reads back exactly. An empty value gives none.
func entry(indent, key, value string) string {
	if value == "" {
		return ""
	}
	quoted, _ := json.Marshal(strings.ReplaceAll(value, "${", "$${")) // a string always marshals
	return fmt.Sprintf("%s%s: %s\n", indent, key, quoted)
}

// Print writes findings on one part of the set-up, and returns how many are broken.
func Print(out io.Writer, part string, findings ...skills.Finding) (broken int) {
	for _, finding := range findings {
		label := [...]string{skills.Fine: "ok", skills.Warning: "warn", skills.Broken: "FAIL"}[finding.Level]
		fmt.Fprintf(out, "%-5s %s: %s\n", label, part, finding.What)
		if finding.Fix != "" {
			fmt.Fprintf(out, "      %s\n", finding.Fix)
		}
		if finding.Level == skills.Broken {
			broken++
		}
	}
	return broken
}
