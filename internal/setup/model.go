package setup

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"

	"errand/llm"
	"errand/skills"
)

const (
	ollamaURL   = "http://127.0.0.1:11434/v1"
	modelsShown = 40
	// smallContext leaves little room beside the prompt.
	smallContext = 8000
)

// model asks until a model works or the person accepts one that does not, and returns the llm block.
func (d *dialogue) model() (string, error) {
	for {
		config := d.server()
		if d.err != nil {
			return "", d.err
		}
		if err := d.chooseModel(&config); err != nil {
			Print(d.out, "model", skills.Failed(err))
			continue
		}
		d.say("Trying a tool call. A local model may take minutes to load.")
		if err := llm.TryToolCall(d.ctx, config); err == nil {
			Print(d.out, "model", skills.Finding{What: config.Model + " calls tools."})
		} else if Print(d.out, "model", skills.Failed(err)); !d.agrees("Use it anyway?") {
			continue
		}
		block := "llm:\n" + entry("  ", "model", config.Model) + entry("  ", "base_url", config.BaseURL)
		if config.APIKey != "" && config.APIKey == os.Getenv("OPENAI_API_KEY") {
			block += "  api_key: ${OPENAI_API_KEY}\n"
		} else {
			block += entry("  ", "api_key", config.APIKey)
		}
		if !config.IsOpenAI() {
			block += fmt.Sprintf("  context_tokens: %d\n", d.contextTokens(config))
		}
		return block, d.err
	}
}

func (d *dialogue) server() (config llm.Config) {
	d.say("\nWhere does the model run?\n  1  OpenAI\n  2  Ollama on this machine\n  3  Another OpenAI-compatible server")
	switch choice := d.ask("Number or URL", "1"); choice {
	case "1":
		config.APIKey = cmp.Or(d.secret("OpenAI API key (Enter for $OPENAI_API_KEY)"), os.Getenv("OPENAI_API_KEY"))
		return config
	case "2":
		return llm.Config{BaseURL: ollamaURL}
	case "3":
		config.BaseURL = d.ask("Its base URL, such as http://127.0.0.1:8080/v1", "")
	default:
		config.BaseURL = choice
	}
	config.APIKey = d.secret("API key (Enter for none)")
	return config
}

func (d *dialogue) chooseModel(config *llm.Config) error {
	if !config.Enabled() {
		return &skills.Problem{What: "That needs a key or a URL."}
	}
	probe := *config
	probe.Model = "any"
	if err := probe.Validate(); err != nil {
		return err
	}
	names, err := llm.Models(d.ctx, probe)
	if err != nil {
		// Some servers answer chats but list nothing.
		if Print(d.out, "model", skills.Failed(err)); !d.agrees("Name a model yourself?") {
			return &skills.Problem{What: "Let us start again."}
		}
	}
	standard := ""
	if config.IsOpenAI() {
		standard, names = llm.New(*config).Name(), nil
	} else if len(names) > 0 {
		standard = names[0]
	}
	for i, name := range names[:min(len(names), modelsShown)] {
		d.say("  %d  %s", i+1, name)
	}
	config.Model = d.ask("Model", standard)
	if number, err := strconv.Atoi(config.Model); err == nil && number >= 1 && number <= len(names) {
		config.Model = names[number-1]
	}
	return cmp.Or(d.err, config.Validate())
}

func (d *dialogue) contextTokens(config llm.Config) int {
	tokens, _ := llm.ServerContextTokens(d.ctx, config) // without an answer, the person is asked
	for tokens <= 0 && d.err == nil {
		answer := d.ask("The server does not tell its context size. How many tokens is it", strconv.Itoa(llm.New(config).ContextTokens()))
		tokens, _ = strconv.Atoi(strings.NewReplacer(",", "", "_", "", " ", "", "k", "000", "K", "000").Replace(answer))
	}
	finding := skills.Finding{What: fmt.Sprintf("Its context is %d tokens.", tokens)}
	if tokens < smallContext {
		finding.Level, finding.Fix = skills.Warning, "Chats will be summarised often. Raise it on the server (Ollama: OLLAMA_CONTEXT_LENGTH), then in llm.context_tokens."
	}
	Print(d.out, "model", finding)
	return tokens
}
