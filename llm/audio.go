package llm

import (
	"cmp"
	"context"
	"time"

	"errand/skills"
)

// AudioConfig is the transcription block. With neither a base URL nor a key, it is on the main model's server.
type AudioConfig struct {
	Model   string `yaml:"model"`
	BaseURL string `yaml:"base_url"`
	APIKey  string `yaml:"api_key" secret:"true"`
}

// Validate checks the block.
func (c AudioConfig) Validate() error {
	if err := validateAccess(c.BaseURL, c.APIKey); err != nil {
		return err
	}
	if at := newEndpoint("", c.BaseURL, c.APIKey); c.Model == "" && !at.isOpenAI() {
		return mistake("model", "is not set", "set it to one of the models at "+at.host())
	}
	return nil
}

// An audioModel is a transcription or speech model.
type audioModel struct {
	server
	retryFor time.Duration
}

// resolve returns nil if the set-up has no such model.
func (c AudioConfig) resolve(block, atOpenAI string, main Config) *audioModel {
	at := main.endpoint().beside(block, c.BaseURL, c.APIKey)
	if at.isOpenAI() {
		if at.key == "" {
			return nil
		}
		c.Model = cmp.Or(c.Model, atOpenAI)
	}
	if c.Model == "" {
		return nil
	}
	return &audioModel{newServer(at, block, c.Model, at.defaultTimeout()), cmp.Or(main.RetryFor, defaultRetryFor)}
}

// check runs a trial without retries, so that a server that is down is reported at once.
func (m audioModel) check(ctx context.Context, does string, trial func(context.Context, audioModel) error) []skills.Finding {
	m.retryFor = 0
	if err := trial(ctx, m); err != nil {
		return []skills.Finding{skills.Failed(err)}
	}
	return []skills.Finding{{What: m.title() + " " + does + "."}}
}
