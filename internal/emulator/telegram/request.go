package telegram

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"errand/internal/emulator"
)

type failure struct {
	Code        int        `json:"error_code"`
	Description string     `json:"description"`
	Parameters  parameters `json:"parameters,omitzero"`
	violation   bool
}

type parameters struct {
	RetryAfter      int   `json:"retry_after,omitempty"`
	MigrateToChatID int64 `json:"migrate_to_chat_id,omitempty"`
}

var (
	notFound   = &failure{Code: http.StatusNotFound, Description: "Not Found"}
	badGateway = &failure{Code: http.StatusBadGateway} // a proxy's page, not JSON
	hangUp     = &failure{}                            // no reply at all
)

// refused is a 400 that a correct client can meet.
func refused(why string) *failure {
	return &failure{Code: http.StatusBadRequest, Description: "Bad Request: " + why}
}

// invalid is a 400 that only a faulty client meets.
func invalid(format string, args ...any) *failure {
	failed := refused(fmt.Sprintf(format, args...))
	failed.violation = true
	return failed
}

func forbidden(why string) *failure {
	return &failure{Code: http.StatusForbidden, Description: "Forbidden: " + why}
}

type request struct {
	ctx     context.Context
	args    map[string]string
	uploads map[string]emulator.File
}

// readRequest takes a form or a multipart form. A body that breaks off is a client that died.
func readRequest(r *http.Request) (*request, *failure) {
	req := &request{ctx: r.Context(), args: map[string]string{}, uploads: map[string]emulator.File{}}
	if r.ParseForm() != nil {
		return nil, hangUp
	}
	for name, values := range r.Form {
		req.args[name] = values[0]
	}
	if parts, err := r.MultipartReader(); err == nil {
		for {
			part, err := parts.NextPart()
			if errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				return nil, hangUp
			}
			data, err := io.ReadAll(part)
			switch {
			case err != nil:
				return nil, hangUp
			case part.FileName() == "":
				req.args[part.FormName()] = string(data)
			default:
				req.uploads[part.FormName()] = emulator.File{Name: part.FileName(), Data: data}
			}
		}
	}
	for _, value := range req.args {
		if !utf8.ValidString(value) {
			return nil, invalid("strings must be encoded in UTF-8")
		}
	}
	return req, nil
}

func (r *request) int(name string) int64 {
	n, _ := strconv.ParseInt(r.args[name], 10, 64)
	return n
}

// decode reads an optional argument that holds JSON.
func (r *request) decode(name string, into any) *failure {
	if value, ok := r.args[name]; ok && json.Unmarshal([]byte(value), into) != nil {
		return invalid("can't parse %s JSON object", name)
	}
	return nil
}

type specField struct {
	Name     string
	Types    []string
	Required bool
}

type specEntry struct{ Fields []specField }

type apiSpec struct{ Methods, Types map[string]specEntry }

// spec is nil where the specification is absent.
var spec = sync.OnceValue(func() (parsed *apiSpec) {
	if data, err := emulator.Spec("telegram-bot-api.json"); err == nil {
		if err := json.Unmarshal(data, &parsed); err != nil {
			panic(err)
		}
	}
	return parsed
})

// checkAgainstSpec is stricter than Telegram, which ignores a misspelt argument and so hides the mistake.
func (r *request) checkAgainstSpec(method string) *failure {
	if spec() == nil {
		return nil
	}
	given := slices.AppendSeq(slices.Collect(maps.Keys(r.args)), maps.Keys(r.uploads))
	entry := spec().Methods[method]
	if failed := entry.checkNames(given); failed != nil {
		return failed
	}
	for _, field := range entry.Fields {
		if value, ok := r.args[field.Name]; ok && !slices.Contains(field.Types, "String") {
			if failed := checkValue(field.Name, field.Types[0], []byte(value)); failed != nil {
				return failed
			}
		}
	}
	return nil
}

func (e specEntry) checkNames(given []string) *failure {
	for _, name := range given {
		if !slices.ContainsFunc(e.Fields, func(f specField) bool { return f.Name == name }) {
			return invalid("unknown field %q", name)
		}
	}
	for _, field := range e.Fields {
		if field.Required && !slices.Contains(given, field.Name) {
			return invalid("field %q is required", field.Name)
		}
	}
	return nil
}

// checkValue checks JSON against one of the specification's types.
func checkValue(name, kind string, value []byte) *failure {
	var (
		items  []json.RawMessage
		object map[string]json.RawMessage
		into   any = &object
	)
	itemKind, isArray := strings.CutPrefix(kind, "Array of ")
	switch {
	case isArray:
		into = &items
	case kind == "Integer":
		into = new(int64)
	case kind == "Boolean":
		into = new(bool)
	case kind == "String":
		into = new(string)
	}
	if string(value) == "null" || json.Unmarshal(value, into) != nil {
		return invalid("field %q must be of type %s", name, kind)
	}
	for _, item := range items {
		if failed := checkValue(name, itemKind, item); failed != nil {
			return failed
		}
	}
	entry := spec().Types[kind]
	for _, field := range entry.Fields {
		if member, ok := object[field.Name]; ok && len(field.Types) == 1 {
			if failed := checkValue(field.Name, field.Types[0], member); failed != nil {
				return failed
			}
		}
	}
	return entry.checkNames(slices.Collect(maps.Keys(object)))
}
