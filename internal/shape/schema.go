// Package shape checks JSON values against JSON Schemas, and says what is wrong
// without quoting a value.
package shape

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/interlock-guard/interlock/internal/duration"
	"github.com/interlock-guard/interlock/schemas"
)

const (
	embeddedBase = "interlock:///"
	inlineURL    = "interlock:///inline.json"
)

// Schema is a compiled JSON Schema.
type Schema struct {
	root *jsonschema.Schema

	mu       sync.Mutex
	compiler *jsonschema.Compiler // finds the part of the schema that an error names
}

// Embedded compiles a file of package schemas. A fault in one is a bug.
func Embedded(name string) *Schema {
	s, err := compile(newCompiler(embedded{}), embeddedBase+name)
	if err != nil {
		panic(err)
	}
	return s
}

// Compile compiles a schema that refers to nothing outside itself.
func Compile(document []byte) (*Schema, error) {
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(document))
	if err != nil {
		return nil, err
	}
	c := newCompiler(jsonschema.SchemeURLLoader{})
	if err := c.AddResource(inlineURL, value); err != nil {
		return nil, err
	}
	s, err := compile(c, inlineURL)
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		return nil, (&Schema{compiler: c}).faults(invalid.Err)[0]
	}
	return s, err
}

func newCompiler(loader jsonschema.URLLoader) *jsonschema.Compiler {
	c := jsonschema.NewCompiler()
	c.UseLoader(loader)
	c.AssertFormat()
	c.RegisterFormat(&jsonschema.Format{Name: "length-of-time", Validate: func(v any) (err error) {
		if text, ok := v.(string); ok {
			_, err = duration.Parse(text)
		}
		return err
	}})
	return c
}

func compile(c *jsonschema.Compiler, url string) (*Schema, error) {
	root, err := c.Compile(url)
	if err != nil {
		return nil, err
	}
	return &Schema{root: root, compiler: c}, nil
}

// Check returns what is wrong with a value from [jsonv.Decode], in a fixed order.
func (s *Schema) Check(value any) []Fault {
	if err := s.root.Validate(value); err != nil {
		return s.faults(err)
	}
	return nil
}

// Keys lists the properties that the schema names.
func (s *Schema) Keys() []string { return slices.Sorted(maps.Keys(s.root.Properties)) }

// Closed reports whether the schema refuses properties that it does not name.
func (s *Schema) Closed() bool { return s.root.AdditionalProperties == false }

func (s *Schema) keysAt(url string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	part, err := s.compiler.Compile(url)
	if err != nil {
		return nil
	}
	return slices.Sorted(maps.Keys(part.Properties))
}

type embedded struct{}

func (embedded) Load(url string) (any, error) {
	file, err := schemas.FS.Open(strings.TrimPrefix(url, embeddedBase))
	if err != nil {
		return nil, fmt.Errorf("no schema %s", url)
	}
	defer file.Close()
	return jsonschema.UnmarshalJSON(file)
}
