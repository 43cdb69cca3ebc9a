package google

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

func (m *method) checkParameters(r *Request) error {
	for name, values := range r.Query {
		parameter := cmp.Or(m.Parameters[name], m.document.Parameters[name])
		switch {
		case name == "uploadType" && m.MediaUpload != nil:
			continue
		case parameter == nil || parameter.Location != "query":
			return fmt.Errorf("unknown parameter %q", name)
		case len(values) > 1 && !parameter.Repeated:
			return fmt.Errorf("the parameter %s is repeated", name)
		}
		for _, value := range values {
			if err := parameter.checkText(value); err != nil {
				return fmt.Errorf("the parameter %s: %w", name, err)
			}
		}
	}
	for name, parameter := range m.Parameters {
		if parameter.Required && r.Path[name] == "" && r.Query.Get(name) == "" {
			return fmt.Errorf("the parameter %s is missing", name)
		}
	}
	return nil
}

// checkText checks a scalar in its written form.
func (s *schema) checkText(value string) (err error) {
	switch {
	case len(s.Enum) > 0 && !slices.Contains(s.Enum, value):
		return fmt.Errorf("%q is none of %v", value, s.Enum)
	case s.Type == "boolean" && value != "true" && value != "false":
		return fmt.Errorf("%q is not a boolean", value)
	}
	switch s.Format {
	case "int32":
		_, err = strconv.ParseInt(value, 10, 32)
	case "int64":
		_, err = strconv.ParseInt(value, 10, 64)
	case "uint32":
		_, err = strconv.ParseUint(value, 10, 32)
	case "uint64":
		_, err = strconv.ParseUint(value, 10, 64)
	case "date":
		_, err = time.Parse(time.DateOnly, value)
	case "date-time", "google-datetime":
		_, err = time.Parse(time.RFC3339, value)
		// An event's time may leave its offset to the timeZone beside it.
		if err != nil && s.Format == "date-time" && s.Location == "" {
			_, err = time.Parse("2006-01-02T15:04:05", value)
		}
	case "byte":
		_, err = base64.RawURLEncoding.DecodeString(strings.NewReplacer("+", "-", "/", "_").Replace(strings.TrimRight(value, "=")))
	}
	return cmp.Or(err, s.checkRange(value))
}

func (s *schema) checkRange(value string) error {
	if s.Minimum == "" && s.Maximum == "" {
		return nil
	}
	number, _ := strconv.Atoi(value)
	if s.Minimum != "" && number < must(strconv.Atoi(s.Minimum)) || s.Maximum != "" && number > must(strconv.Atoi(s.Maximum)) {
		return fmt.Errorf("%s is outside [%s, %s]", value, s.Minimum, s.Maximum)
	}
	return nil
}

func (m *method) checkBody(r *Request) error {
	var body any
	if len(r.Body) > 0 {
		var err error
		if body, err = parseJSON(r.Body); err != nil {
			return fmt.Errorf("the body is not JSON: %w", err)
		}
	}
	switch {
	case m.Request == nil && body != nil:
		return errors.New("the method takes no body")
	case m.Request == nil:
		return nil
	case body == nil:
		body = map[string]any{}
	}
	return bodyCheck{m, r.MediaType != ""}.value("body", m.Request, body)
}

type bodyCheck struct {
	*method
	hasMedia bool
}

func (c bodyCheck) value(at string, s *schema, value any) error {
	s = c.document.resolve(s)
	if value == nil || s.Type == "any" {
		return nil // null clears a field
	}
	var fits bool
	switch value := value.(type) {
	case map[string]any:
		if s.Type == "object" {
			return c.object(at, s, value)
		}
	case []any:
		if s.Type == "array" {
			var err error
			for i, item := range value {
				err = cmp.Or(err, c.value(fmt.Sprintf("%s[%d]", at, i), s.Items, item))
			}
			return err
		}
	case string:
		fits = s.Type == "string"
	case bool:
		fits = s.Type == "boolean"
	case json.Number:
		fits = s.Type == "integer" || s.Type == "number"
	}
	if !fits {
		return fmt.Errorf("%s must be of type %s", at, s.Type)
	}
	if err := s.checkText(fmt.Sprint(value)); err != nil {
		return fmt.Errorf("%s: %w", at, err)
	}
	return nil
}

func (c bodyCheck) object(at string, s *schema, members map[string]any) error {
	for name, member := range members {
		property := s.property(name)
		if property == nil {
			return fmt.Errorf("%s has the unknown field %q", at, name)
		}
		if err := c.value(at+"."+name, property, member); err != nil {
			return err
		}
	}
	for name, property := range s.Properties {
		uploaded := c.hasMedia && property.Format == "byte"
		if members[name] == nil && !uploaded && slices.Contains(property.Annotations.Required, c.ID) {
			return fmt.Errorf("%s.%s is missing", at, name)
		}
	}
	return nil
}

func parseJSON(data []byte) (value any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err = decoder.Decode(&value)
	return value, err
}
