package google

import (
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"strings"
	"sync"

	"google.golang.org/api/googleapi"
)

type document struct {
	resource
	ServicePath string
	Parameters  map[string]*schema
	Schemas     map[string]*schema
}

type resource struct {
	Methods   map[string]*method
	Resources map[string]resource
}

type method struct {
	ID          string
	HTTPMethod  string
	Path        string
	Parameters  map[string]*schema
	Request     *schema
	Response    *schema
	Scopes      []string
	MediaUpload *struct {
		Accept  []string
		MaxSize int `json:",string"`
	}

	document *document
	pattern  *regexp.Regexp
	literals int // how much of the path is fixed
}

// A schema describes a value or a parameter.
type schema struct {
	Ref                  string `json:"$ref"`
	Type                 string
	Format               string
	Enum                 []string
	Minimum, Maximum     string
	Items                *schema
	Properties           map[string]*schema
	AdditionalProperties *schema
	Annotations          struct{ Required []string } // the methods that need this property
	Location             string
	Required, Repeated   bool
}

// methods reads the documents from the source folder of google.golang.org/api,
// which a program knows unless it was built with -trimpath.
var methods = sync.OnceValue(func() (all []*method) {
	entry := reflect.ValueOf(googleapi.CheckResponse).Pointer()
	source, _ := runtime.FuncForPC(entry).FileLine(entry)
	for _, name := range []string{"gmail/v1/gmail", "calendar/v3/calendar", "drive/v3/drive", "oauth2/v2/oauth2"} {
		doc := &document{}
		if err := json.Unmarshal(must(os.ReadFile(filepath.Join(filepath.Dir(source), "..", name+"-api.json"))), doc); err != nil {
			panic(err)
		}
		all = append(all, doc.collect(doc.resource)...)
	}
	return all
})

func (d *document) collect(from resource) (all []*method) {
	variable := regexp.MustCompile(`\{(\w+)\}`)
	for _, m := range from.Methods {
		path := "/" + d.ServicePath + m.Path
		m.document, m.literals = d, len(variable.ReplaceAllString(path, ""))
		m.pattern = regexp.MustCompile("^" + variable.ReplaceAllString(path, `(?P<$1>[^/]+)`) + "$")
		all = append(all, m)
	}
	for _, inner := range from.Resources {
		all = append(all, d.collect(inner)...)
	}
	return all
}

func (d *document) resolve(s *schema) *schema {
	if s != nil && s.Ref != "" {
		return d.Schemas[s.Ref]
	}
	return s
}

// property returns the schema of an object's member, or nil if it can have none by that name.
func (s *schema) property(name string) *schema {
	if known, ok := s.Properties[name]; ok {
		return known
	}
	return s.AdditionalProperties
}

// findMethod prefers the more literal path: files/generateIds is not the file "generateIds".
func findMethod(verb, escapedPath string) (found *method, parameters map[string]string) {
	for _, m := range methods() {
		if m.HTTPMethod == verb && (found == nil || m.literals > found.literals) && m.pattern.MatchString(escapedPath) {
			found = m
		}
	}
	if found == nil {
		return nil, nil
	}
	parameters = map[string]string{}
	for i, value := range found.pattern.FindStringSubmatch(escapedPath)[1:] {
		parameters[found.pattern.SubexpNames()[i+1]] = must(url.PathUnescape(value))
	}
	return found, parameters
}

func (m *method) accepts(mediaType string) bool {
	for _, pattern := range m.MediaUpload.Accept {
		if pattern == "*/*" || strings.HasPrefix(mediaType, strings.TrimSuffix(pattern, "*")) {
			return true
		}
	}
	return false
}
