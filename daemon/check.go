package daemon

import (
	"context"
	"slices"
	"sync"

	"errand/internal/text"
	"errand/llm"
	"errand/skills"
)

// A Report is the findings on one part of the set-up.
type Report struct {
	Part     string
	Findings []skills.Finding
}

type check struct {
	part string
	run  func(context.Context) []skills.Finding
}

// Check tries every credential and the sandbox.
func (b *Bot) Check(ctx context.Context) []Report {
	model := func(config llm.Config) func(context.Context) []skills.Finding {
		return func(ctx context.Context) []skills.Finding {
			if !config.Enabled() {
				return []skills.Finding{skills.Failed(ErrNoModel)}
			}
			return llm.Check(ctx, config)
		}
	}
	checks := []check{{"model", model(b.config.LLM)}}
	for _, agent := range b.agents {
		if agent.Model != "" || agent.LLM.Enabled() {
			checks = append(checks, check{"agent " + agent.Name, model(agent.model(b.config.LLM))})
		}
	}
	if transcriber := llm.NewTranscriber(b.config.Transcription, b.config.LLM); transcriber != nil {
		checks = append(checks, check{"transcription", transcriber.Check})
	}
	if embedder := llm.NewEmbedder(b.config.Embeddings, b.config.LLM); embedder != nil {
		checks = append(checks, check{"embeddings", embedder.Check})
	}
	if b.config.Platform.Google.Enabled() {
		checks = append(checks, check{"google", b.google.Check})
	}
	return runChecks(ctx, slices.Concat(checks, b.skillChecks(skills.Core, skills.Platform, skills.AddOn), []check{{"people", b.checkOwners}}))
}

// CheckSkills tries only the sandbox and the add-ons.
func (b *Bot) CheckSkills(ctx context.Context) []Report {
	return runChecks(ctx, b.skillChecks(skills.AddOn))
}

func (b *Bot) skillChecks(tiers ...skills.Tier) (checks []check) {
	for _, skill := range b.compiled {
		if skill.Check != nil && skill.Off == "" && slices.Contains(tiers, skill.Tier) {
			checks = append(checks, check{skill.ID, skill.Check})
		}
	}
	return append(checks, check{"sandbox", b.checkSandbox}, check{"skills", b.checkLibrary})
}

// runChecks runs them all at once, and keeps their order.
func runChecks(ctx context.Context, checks []check) []Report {
	reports := make([]Report, len(checks))
	var checking sync.WaitGroup
	for i, check := range checks {
		checking.Go(func() { reports[i] = Report{check.part, check.run(ctx)} })
	}
	checking.Wait()
	return slices.DeleteFunc(reports, func(r Report) bool { return len(r.Findings) == 0 })
}

// checkSandbox only warns, since all but scripts works without one.
func (b *Bot) checkSandbox(ctx context.Context) []skills.Finding {
	findings := b.sandbox.Check(ctx)
	for i := range findings {
		findings[i].Level = min(findings[i].Level, skills.Warning)
	}
	return findings
}

func (b *Bot) checkLibrary(context.Context) (findings []skills.Finding) {
	for _, problem := range b.library.Problems() {
		findings = append(findings, skills.Finding{Level: skills.Broken, What: text.Line(problem)})
	}
	for _, agent := range b.agents {
		set, err := agent.skills()
		if err != nil {
			return append(findings, skills.Failed(err))
		}
		for _, pattern := range agent.Skills {
			if !slices.ContainsFunc(set.All(), func(s skills.Skill) bool { return Agent{Skills: []string{pattern}}.lists(s.ID) }) {
				findings = append(findings, skills.Finding{Level: skills.Warning, What: "The agent " + agent.Name + " lists " + pattern + ", which is no skill.", Fix: "Import it, or take it out of the config."})
			}
		}
	}
	return findings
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
