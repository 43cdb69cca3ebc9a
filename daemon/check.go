package daemon

import (
	"context"
	"slices"
	"sync"

	"errand/llm"
	"errand/skills"
)

// A Report is the findings on one part of the set-up.
type Report struct {
	Part     string
	Findings []skills.Finding
}

// Check tries every credential at once, and returns the reports in a fixed order.
func (b *Bot) Check(ctx context.Context) []Report {
	var reports []Report
	var checks []func(context.Context) []skills.Finding
	add := func(part string, check func(context.Context) []skills.Finding) {
		reports, checks = append(reports, Report{Part: part}), append(checks, check)
	}
	add("model", func(ctx context.Context) []skills.Finding {
		if !b.config.LLM.Enabled() {
			return []skills.Finding{skills.Failed(ErrNoModel)}
		}
		return llm.Check(ctx, b.config.LLM)
	})
	if transcriber := llm.NewTranscriber(b.config.Transcription, b.config.LLM); transcriber != nil {
		add("transcription", transcriber.Check)
	}
	for _, agent := range b.agents {
		if agent.Model != "" || agent.LLM.Enabled() {
			add("agent "+agent.Name, func(ctx context.Context) []skills.Finding { return llm.Check(ctx, agent.model(b.config.LLM)) })
		}
	}
	for _, skill := range b.compiled {
		if skill.Check != nil && skill.Off == "" {
			add(skill.ID, skill.Check)
		}
	}
	if b.config.Platform.Google.Enabled() {
		add("google", b.google.Check)
	}
	add("people", b.checkOwners)

	var checking sync.WaitGroup
	for i, check := range checks {
		checking.Go(func() { reports[i].Findings = check(ctx) })
	}
	checking.Wait()
	return slices.DeleteFunc(reports, func(r Report) bool { return len(r.Findings) == 0 })
}

func (b *Bot) checkOwners(context.Context) []skills.Finding {
	owners, err := b.people.Owners(b.db)
	switch {
	case err != nil:
		return []skills.Finding{skills.Failed(err)}
	case len(owners) == 0 && b.HasGateway():
		return []skills.Finding{{Level: skills.Warning, What: "The bot has no owner yet.", Fix: "Start it, and send it the pairing code that it prints."}}
	}
	return nil
}
