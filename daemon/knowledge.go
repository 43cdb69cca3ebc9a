package daemon

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"errand/internal/extract"
	"errand/memory"
	"errand/skills"
	"errand/skills/core/kb"
)

// Knowledge is the team's knowledge base of one agent, as the command line uses it.
type Knowledge struct {
	*memory.Engine
	View memory.View

	bot  *Bot
	call *skills.Call
}

// Knowledge opens an agent's. No name means the first agent.
func (b *Bot) Knowledge(agent string) (Knowledge, error) {
	owner, conversation, err := b.operator(agent)
	call := &skills.Call{Agent: conversation.Agent, Asker: owner, Room: conversation.Room()}
	return Knowledge{Engine: b.memory, View: memory.TeamView(conversation.Agent, owner.ID), bot: b, call: call}, err
}

func isURL(source string) bool {
	return strings.HasPrefix(source, "http://") || strings.HasPrefix(source, "https://")
}

// Expand replaces each folder by the readable files below it, less hidden ones, and counts those that it passed over.
// A file is named by its absolute path, so that adding it again from anywhere replaces it.
func (Knowledge) Expand(sources []string) (expanded []string, passedOver int, err error) {
	for _, source := range sources {
		if isURL(source) {
			expanded = append(expanded, source)
			continue
		}
		if source, err = filepath.Abs(source); err != nil {
			return nil, 0, err
		}
		if info, err := os.Stat(source); err != nil || !info.IsDir() {
			expanded = append(expanded, source) // Add names what is wrong with it
			continue
		}
		err = fs.WalkDir(os.DirFS(source), ".", func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil || name == ".":
				return err
			case strings.HasPrefix(entry.Name(), ".") && entry.IsDir():
				return fs.SkipDir
			case entry.IsDir():
			case strings.HasPrefix(entry.Name(), ".") || !entry.Type().IsRegular() || !extract.Reads(name, ""):
				passedOver++
			default:
				expanded = append(expanded, filepath.Join(source, name))
			}
			return nil
		})
		if err != nil {
			return nil, 0, err
		}
	}
	return expanded, passedOver, nil
}

// AddSource adds one file or URL for the whole team.
func (k Knowledge) AddSource(ctx context.Context, source string) (memory.Document, error) {
	if isURL(source) {
		return kb.AddURL(ctx, k.Engine, k.bot.extractor, k.bot.guarded, k.call, k.View, true, source)
	}
	file, err := os.Open(source)
	if err != nil {
		return memory.Document{}, err
	}
	defer file.Close()
	return k.Add(ctx, k.View, true, source, k.bot.extractor.Sections(ctx, source, "", file))
}
