package main

import (
	"errors"
	"io"
	"strings"
	"testing"

	"errand/daemon"
)

func TestTheTallyOutlastsARestartAndThePackLoads(t *testing.T) {
	config := daemon.Config{DataDir: t.TempDir()}
	for _, step := range []struct{ tool, arguments, want string }{
		{"tally_add", `{"name":"standups"}`, "That makes 1."},
		{"tally_add", `{"name":"standups"}`, "That makes 2."},
		{"get_skill", `{"skill_id":"standup"}`, "Done, Next and Blocked"},
	} {
		bot, err := daemon.Open(config, extension())
		if err != nil {
			t.Fatal(err)
		}
		got, err := bot.CallTool(t.Context(), daemon.ToolCall{Name: step.tool, Arguments: step.arguments}, io.Discard)
		if err = errors.Join(err, bot.Close()); err != nil || !strings.Contains(got, step.want) {
			t.Fatalf("got %q, %v", got, err)
		}
	}
}
