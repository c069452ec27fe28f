package main

import (
	stdjson "encoding/json"
	"maps"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/duration"
	"github.com/interlock-guard/interlock/internal/step"
)

type schema = jsonschema.Schema

type operation struct {
	Summary     string                `json:"summary"`
	Description string                `json:"description"`
	Security    []map[string][]string `json:"security"`
	Parameters  []parameter           `json:"parameters,omitempty"`
	RequestBody *body                 `json:"requestBody,omitempty"`
	Responses   map[string]body       `json:"responses"`
}

type parameter struct {
	Name     string  `json:"name"`
	In       string  `json:"in"`
	Required bool    `json:"required,omitempty"`
	Schema   *schema `json:"schema"`
}

type body struct {
	Description string           `json:"description"`
	Content     map[string]media `json:"content,omitempty"`
}

type media struct {
	Schema *schema `json:"schema"`
}

func content(kind string, s *schema) map[string]media { return map[string]media{kind: {s}} }

var inference = &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*schema{
	reflect.TypeFor[duration.Duration]():  {Type: "string", Description: "A length of time, such as 30s, 24h or 7d."},
	reflect.TypeFor[stdjson.RawMessage](): {Description: "Any JSON."},
	reflect.TypeFor[jsontext.Value]():     {Description: "Any JSON."},
	reflect.TypeFor[[]byte]():             {Type: "string", ContentEncoding: "base64"},
}}

// components are the named schemas.
type components map[string]*schema

func (c components) refer(t reflect.Type) (ref *schema, err error) {
	name := strings.Replace(t.Name(), "Envelope["+t.PkgPath()+".Verdict]", "VerdictEvent", 1)
	if c[name], err = jsonschema.ForType(t, inference); err != nil {
		return nil, err
	}
	c[name].AdditionalProperties = nil // an answer may gain fields
	return &schema{Ref: "#/components/schemas/" + name}, nil
}

func openAPI() ([]byte, error) {
	named := components{}
	paths := map[string]map[string]operation{}
	for _, r := range routes() {
		op, err := named.describe(r)
		if err != nil {
			return nil, err
		}
		if paths[r.path] == nil {
			paths[r.path] = map[string]operation{}
		}
		paths[r.path][strings.ToLower(r.method)] = op
	}
	type parts struct {
		Schemas         components                   `json:"schemas"`
		SecuritySchemes map[string]map[string]string `json:"securitySchemes"`
	}
	text, err := stdjson.MarshalIndent(struct {
		OpenAPI    string                          `json:"openapi"`
		Info       map[string]string               `json:"info"`
		Paths      map[string]map[string]operation `json:"paths"`
		Components parts                           `json:"components"`
	}{"3.1.0", map[string]string{"title": "Interlock", "version": "1"}, paths, parts{named, map[string]map[string]string{"key": {"type": "http", "scheme": "bearer"}}}}, "", " ")
	return append(text, '\n'), err
}

func (c components) describe(r route) (operation, error) {
	op := operation{Summary: r.Summary, Description: "For: " + r.who + ".", Security: []map[string][]string{}}
	if r.who != anyone {
		op.Security = append(op.Security, map[string][]string{"key": {}})
	}
	problem, err := c.refer(reflect.TypeFor[events.Problem]())
	if err != nil {
		return op, err
	}
	answer, kind := body{Description: "The answer."}, "application/json"
	if r.Pattern == eventsPattern {
		kind, op.RequestBody = events.ContentType, eventBody()
	}
	if r.Response != nil {
		ref, err := c.refer(r.Response)
		if err != nil {
			return op, err
		}
		answer.Content = content(kind, ref)
	}
	op.Responses = map[string]body{"200": answer, "default": {Description: "Do not go on.", Content: content(events.ProblemContentType, problem)}}
	return op, op.take(r)
}

var slot = regexp.MustCompile(`\{(\w+)\}`)

// take spreads the request's fields over path, query and body, as package api binds them.
func (op *operation) take(r route) (err error) {
	fields := &schema{}
	if r.Request != nil {
		if fields, err = jsonschema.ForType(r.Request, inference); err != nil {
			return err
		}
		op.Parameters = append(op.Parameters, parameter{Name: "tenant", In: "query", Schema: &schema{Type: "string"}})
	}
	for _, name := range slot.FindAllStringSubmatch(r.path, -1) {
		op.Parameters = append(op.Parameters, parameter{Name: name[1], In: "path", Required: true, Schema: &schema{Type: "string"}})
		delete(fields.Properties, name[1])
	}
	// Each route says itself what it cannot do without.
	fields.Required, fields.PropertyOrder = nil, nil
	if r.method == http.MethodGet || r.method == http.MethodDelete {
		for _, name := range slices.Sorted(maps.Keys(fields.Properties)) {
			op.Parameters = append(op.Parameters, parameter{Name: name, In: "query", Schema: fields.Properties[name]})
		}
	} else if len(fields.Properties) > 0 {
		op.RequestBody = &body{Description: "The request.", Content: content("application/json", fields)}
	}
	return nil
}

func eventBody() *body {
	var data []*schema
	for _, kind := range slices.Sorted(maps.Keys(step.Service)) {
		data = append(data, &schema{Ref: "events/" + string(kind) + ".json"})
	}
	structured := &schema{AllOf: []*schema{{Ref: "events/envelope.json"}, {Properties: map[string]*schema{"data": {AnyOf: data}}}}}
	return &body{
		Description: "A CloudEvent: structured, or its data alone with the attributes in ce- headers.",
		Content:     map[string]media{events.ContentType: {structured}, "application/json": {&schema{AnyOf: data}}},
	}
}
