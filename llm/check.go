package llm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"errand/skills"
)

// TrialTool is the tool that TryToolCall and Check ask the model to call.
const TrialTool = "report_ready"

// smallContext leaves little room beside the tools and one result.
const smallContext = 8192

// ErrNoToolCall, in the chain of TryToolCall's error, says that the model works but answered in words.
var ErrNoToolCall = errors.New("the model called no tool")

// TryToolCall asks the main model, once, to call a tool. Its error is the context's or a *skills.Problem.
func TryToolCall(ctx context.Context, config Config) error {
	return New(config).models[0].tryToolCall(ctx)
}

func (m *model) tryToolCall(ctx context.Context) error {
	reply, err := m.complete(ctx, Request{
		Messages: []Message{{Role: User, Text: "Call the tool " + TrialTool + " with the status \"ready\"."}},
		Tools: []Tool{{
			Name: TrialTool, Description: "Report that you are ready.",
			Parameters: json.RawMessage(`{"type":"object","properties":{"status":{"type":"string"}},"required":["status"]}`),
		}},
	})
	switch err = public(err); {
	case callerCanMend(err):
		return m.problem("has no room for even a short request.", m.growContext())
	case err != nil:
		return err
	case len(reply.Message.Calls) > 0:
		return nil
	}
	// The server's kind chooses the advice, and with a configured size it has not been asked yet.
	if err := m.learnContext(ctx); err != nil {
		return err
	}
	fix := m.chooseToolModel()
	switch kind := m.told().kind; {
	case reply.CutShort && m.config.MaxOutputTokens > 0:
		fix = "Raise " + setting(m.modelBlock, "max_output_tokens") + ", which also counts the model's reasoning."
	case kind == llamaCpp:
		fix = llamaToolsFix
	case kind == vLLM:
		fix = "Check that vLLM's --tool-call-parser is the one for this model."
	}
	return &skills.Problem{What: m.title() + " answers, but did not call the trial tool, so skills may not work.", Fix: fix, Cause: ErrNoToolCall}
}

// Check tries the model and each fallback: a tool call, then the context size.
func Check(ctx context.Context, config Config) []skills.Finding {
	if !config.Enabled() {
		return []skills.Finding{{Level: skills.Broken, What: "No model is set up.", Fix: "Set OPENAI_API_KEY, or OPENAI_BASE_URL and BOT_MODEL, or run bot init."}}
	}
	var findings []skills.Finding
	for _, m := range New(config).models {
		switch err := m.tryToolCall(ctx); {
		case err == nil:
			findings = append(findings, skills.Finding{What: m.title() + " answers and calls tools."}, m.checkContext(ctx))
		case errors.Is(err, ErrNoToolCall):
			warning := skills.Failed(err)
			warning.Level = skills.Warning
			findings = append(findings, warning, m.checkContext(ctx))
		default:
			findings = append(findings, skills.Failed(err))
		}
	}
	return findings
}

func (m *model) checkContext(ctx context.Context) skills.Finding {
	if err := m.learnContext(ctx); err != nil {
		return skills.Failed(err)
	}
	used, told, key := m.contextTokens(), m.told().tokens, setting(m.modelBlock, "context_tokens")
	what := fmt.Sprintf("%s uses a context of %d tokens", m.name, used)
	switch {
	case told > 0 && used > told:
		return skills.Finding{Level: skills.Warning,
			What: fmt.Sprintf("%s is %d, but the server gives %s only %d tokens.", key, used, m.name, told),
			Fix:  "Remove or lower it, or give the model more. " + m.growContext()}
	case used < smallContext && used < told:
		return skills.Finding{Level: skills.Warning, What: what + ", which holds only a few messages.", Fix: "Remove or raise " + key + "."}
	case used < smallContext:
		return skills.Finding{Level: skills.Warning, What: what + ", which holds only a few messages.", Fix: m.growContext()}
	case told == 0 && m.config.ContextTokens == 0:
		return skills.Finding{What: what + " by default: the server does not tell its size, and " + key + " sets another."}
	}
	return skills.Finding{What: what + "."}
}

func (m *model) growContext() string {
	switch m.told().kind {
	case ollama:
		return "Start Ollama with OLLAMA_CONTEXT_LENGTH=32768, or as much as the memory allows."
	case llamaCpp:
		return "Start llama-server with a larger --ctx-size."
	case lmStudio:
		return "Load the model in LM Studio with a larger context length."
	case vLLM:
		return "Start vLLM with a larger --max-model-len."
	}
	return "Choose a model with a larger context."
}
