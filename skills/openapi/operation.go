package openapi

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"errand/internal/text"
	"errand/skills"
	"errand/skills/foreign"
)

const (
	bodyArgument = "body"
	// grace lets our own deadline, which knows whether the request left, pass before the tool's.
	grace = 5 * time.Second
)

type arguments = map[string]json.RawMessage

type operation struct {
	declared
	api        *api
	name       string
	effect     skills.Effect
	method     string
	path       string
	base       *url.URL
	signer     signer
	parameters []parameter
	body       *body
}

// declare reads the parameters and the body.
func (op *operation) declare(d *document) (err error) {
	for _, data := range op.Parameters {
		p, err := resolve[parameter](d, data)
		if err != nil {
			return err
		}
		// An operation's own parameter replaces its path's.
		op.parameters = slices.DeleteFunc(op.parameters, p.same)
		if p.offered() && !op.signer.fills(p) {
			op.parameters = append(op.parameters, p)
		}
	}
	for _, placeholder := range placeholders().FindAllStringSubmatch(op.path, -1) {
		if p := (parameter{In: "path", Name: placeholder[1], Schema: &foreign.Source{Type: foreign.Types{"string"}}}); !slices.ContainsFunc(op.parameters, p.same) {
			op.parameters = append(op.parameters, p)
		}
	}
	if op.body, err = declareBody(d, op.RequestBody); err != nil {
		return err
	}
	var originals []string
	for _, p := range op.parameters {
		taken := slices.Contains(originals, p.Name) || p.Name == bodyArgument
		if taken {
			p.Name += "_" + p.In
		}
		originals = append(originals, p.Name)
	}
	for i, name := range foreign.ArgumentNames(append(originals, bodyArgument))[:len(originals)] {
		op.parameters[i].argument = name
	}
	return nil
}

func (op *operation) schema() *foreign.Source {
	top := &foreign.Source{Properties: map[string]*foreign.Source{}}
	add := func(name, description string, schema *foreign.Source, required bool) {
		top.Properties[name] = &foreign.Source{Description: description, AllOf: []*foreign.Source{schema}, Argument: true}
		if required {
			top.Required = append(top.Required, name)
		}
	}
	for _, p := range op.parameters {
		add(p.argument, p.Description, p.schema(), p.Required || p.In == "path")
	}
	if op.body != nil {
		add(bodyArgument, op.body.Description, op.body.schema(), op.body.Required)
	}
	return top
}

func (op *operation) tool(d *document) skills.Tool {
	about := slices.Compact([]string{text.Line(op.Summary), text.Line(op.Description)})
	about = slices.DeleteFunc(append(about, op.method+" "+op.path), func(line string) bool { return line == "" })
	return d.refs.Arguments(op.schema).Tool(skills.Def[arguments]{
		Name: op.name, Description: strings.Join(about, "\n"), Effect: op.effect, Timeout: op.api.Limit() + grace,
		Prepare: op.plan, Run: op.run,
	})
}

func (op *operation) plan(ctx context.Context, call *skills.Call, in arguments) (skills.Plan, error) {
	r, err := op.request(ctx, call, in)
	if err != nil {
		return skills.Plan{}, err
	}
	plan := skills.Plan{
		Summary: fmt.Sprintf("Call %s at %s", op.name, op.base.Host), Destinations: []string{op.base.Host},
		Details: []skills.Detail{{Label: "Request", Value: r.method + " " + r.url}}, Files: r.files, Headers: len(r.header) > 0,
	}
	for _, name := range slices.Sorted(maps.Keys(r.header)) {
		plan.Details = append(plan.Details, skills.Detail{Label: "Header", Value: name + ": " + r.header.Get(name)})
	}
	plan.Details = append(plan.Details, r.shown...)
	return plan, nil
}

func (op *operation) run(ctx context.Context, call *skills.Call, in arguments) (skills.Result, error) {
	r, err := op.request(ctx, call, in)
	if err != nil {
		return skills.Result{}, err
	}
	limited, cancel := context.WithTimeout(ctx, op.api.Limit())
	defer cancel()
	response, err := op.sendPatiently(limited, r)
	if err != nil {
		return skills.Result{}, err
	}
	defer response.Body.Close()
	return op.result(ctx, call, response)
}
