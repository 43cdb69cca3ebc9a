package openapi

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"strings"

	"github.com/goccy/go-yaml"

	"errand/internal/text"
	"errand/skills"
	"errand/skills/foreign"
)

const (
	maxDocument = 32 << 20
	maxValues   = 4 << 20 // in a YAML document, with its aliases written out
	maxHops     = 16      // from one reference to the next
)

// A document is the parts of an OpenAPI document that making requests needs.
type document struct {
	refs *foreign.Document

	OpenAPI    json.RawMessage            `json:"openapi"` // YAML may make a number of it
	Swagger    json.RawMessage            `json:"swagger"`
	Servers    []server                   `json:"servers"`
	Security   []map[string][]string      `json:"security"`
	Paths      map[string]json.RawMessage `json:"paths"`
	Components struct {
		SecuritySchemes map[string]json.RawMessage `json:"securitySchemes"`
	} `json:"components"`
}

type server struct {
	URL       string `json:"url"`
	Variables map[string]struct {
		Default json.RawMessage `json:"default"`
	} `json:"variables"`
}

// declared is an operation as the document has it, or what a path's operations share.
type declared struct {
	ID          string                `json:"operationId"`
	Summary     string                `json:"summary"`
	Description string                `json:"description"`
	Tags        []string              `json:"tags"`
	Servers     []server              `json:"servers"`
	Security    []map[string][]string `json:"security"`
	Parameters  []json.RawMessage     `json:"parameters"`
	RequestBody json.RawMessage       `json:"requestBody"`
}

type media struct {
	Schema   *foreign.Source `json:"schema"`
	Encoding map[string]struct {
		Style   string `json:"style"`
		Explode *bool  `json:"explode"`
	} `json:"encoding"`
}

// resolve decodes an object that may be a reference.
func resolve[T any](d *document, data json.RawMessage) (value T, err error) {
	for range maxHops {
		ref := foreign.Loosely[struct {
			Ref string `json:"$ref"`
		}](data).Ref
		if ref == "" {
			return foreign.Loosely[T](data), nil
		}
		if data = d.refs.Find(ref); data == nil {
			return value, fmt.Errorf("%s is not in the document", text.Clip(ref, 120))
		}
	}
	return value, errors.New("its references run in a circle")
}

func (a *api) readDocument(ctx context.Context) (*document, error) {
	data, err := a.fetch(ctx)
	if err != nil {
		return nil, a.problem("cannot be read: "+reason(err), "Check its spec in the config.")
	}
	if data, err = asJSON(bytes.TrimPrefix(data, []byte("\ufeff"))); err != nil {
		first, _, _ := strings.Cut(err.Error(), "\n")
		return nil, a.problem("is neither JSON nor YAML: "+text.Clip(first, 200), "Point spec at the document itself, not at a page about it.")
	}
	d := foreign.Loosely[document](data)
	d.refs = foreign.NewDocument(data)
	switch {
	case d.Swagger != nil:
		return nil, a.problem("is Swagger 2, not OpenAPI 3", "Convert it, for example with `npx swagger2openapi`.")
	case !strings.HasPrefix(scalar(d.OpenAPI), "3"):
		return nil, a.problem("is not OpenAPI 3", "Point spec at a document that has `openapi: 3.x`.")
	}
	return &d, nil
}

func (a *api) problem(what, fix string) error {
	return &skills.Problem{What: a.scrub.Replace(fmt.Sprintf("The OpenAPI document of %s %s.", a.Name, what)), Fix: fix}
}

func (a *api) fetch(ctx context.Context) ([]byte, error) {
	at := foreign.WebURL(a.Spec)
	if at == nil {
		file, err := os.Open(a.Spec)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		return readAll(file, maxDocument)
	}
	ctx, cancel := context.WithTimeout(ctx, a.Limit())
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, a.Spec, nil)
	if err != nil {
		return nil, err
	}
	signer := a.signer(plainURL(a.BaseURL), a.keyPlace(nil, nil))
	response, err := (&http.Client{Transport: signer}).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered HTTP %d", at.Host, response.StatusCode)
	}
	return readAll(response.Body, maxDocument)
}

func readAll(from io.Reader, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(from, int64(limit)+1))
	if len(data) > limit {
		return nil, fmt.Errorf("it is over the limit of %d MB", limit>>20)
	}
	return data, err
}

func asJSON(data []byte) ([]byte, error) {
	if json.Valid(data) {
		return data, nil
	}
	var tree any
	if err := yaml.UnmarshalWithOptions(data, &tree, yaml.AllowDuplicateMapKey()); err != nil {
		return nil, err
	}
	room := maxValues
	if tree = finite(tree, &room); room < 0 {
		return nil, errors.New("its aliases expand too far")
	}
	return json.Marshal(tree)
}

// finite drops the numbers that JSON lacks, and counts room down by the size of what it passes.
func finite(value any, room *int) any {
	if *room--; *room < 0 {
		return nil
	}
	switch value := value.(type) {
	case string:
		*room -= len(value) / 16
	case float64:
		if math.IsInf(value, 0) || math.IsNaN(value) {
			return nil
		}
	case []any:
		for i, item := range value {
			value[i] = finite(item, room)
		}
	case map[string]any:
		for key, item := range value {
			value[key] = finite(item, room)
		}
	}
	return value
}
