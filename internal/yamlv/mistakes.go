package yamlv

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"go.yaml.in/yaml/v4"

	"github.com/interlock-guard/interlock/internal/jsonv"
	"github.com/interlock-guard/interlock/internal/shape"
)

// Path leads to a part of a document, by keys and list indexes.
type Path []string

// In returns the path of a part below this one.
func (p Path) In(keys ...string) Path { return slices.Concat(p, keys) }

// At returns the path of an element of the list under a key.
func (p Path) At(key string, index int) Path { return p.In(key, strconv.Itoa(index)) }

// Mistake is something wrong at a line.
type Mistake struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Message string `json:"message"`
}

func (m Mistake) Error() string { return fmt.Sprintf("%s:%d: %s", m.File, m.Line, m.Message) }

// Remark words something about a part, without counting it as a mistake.
func (d *Document) Remark(path Path, format string, args ...any) Mistake {
	message := fmt.Sprintf(format, args...)
	if len(path) > 0 {
		message = strings.Join(path, ".") + ": " + message
	}
	line, _ := d.find(path)
	return Mistake{File: d.name, Line: line, Message: message}
}

// Fail notes a mistake in a part.
func (d *Document) Fail(path Path, format string, args ...any) {
	d.mistakes = append(d.mistakes, d.Remark(path, format, args...))
}

func (d *Document) at(line int, format string, args ...any) {
	d.mistakes = append(d.mistakes, Mistake{File: d.name, Line: line, Message: fmt.Sprintf(format, args...)})
}

// Err returns the mistakes so far, one a line and in the file's order, or nil.
func (d *Document) Err() error {
	slices.SortStableFunc(d.mistakes, func(a, b Mistake) int { return a.Line - b.Line })
	var errs []error
	for _, m := range d.mistakes[:min(len(d.mistakes), 20)] {
		errs = append(errs, m)
	}
	return errors.Join(errs...)
}

// find returns the line and the node of the deepest part of the path that exists.
func (d *Document) find(path Path) (int, *yaml.Node) {
	n, line := d.root, d.root.Line
	for _, key := range path {
		if n.Kind == yaml.AliasNode {
			n = n.Alias
		}
		if i, err := strconv.Atoi(key); err == nil && n.Kind == yaml.SequenceNode && i < len(n.Content) {
			n = n.Content[i]
			line = n.Line
			continue
		}
		for i := 0; n.Kind == yaml.MappingNode && i < len(n.Content); i += 2 {
			if n.Content[i].Value == key {
				n, line = n.Content[i+1], n.Content[i].Line
				break
			}
		}
	}
	return line, n
}

// Decode checks a document against its schema, and then reads it as a T.
func Decode[T any](d *Document, schema *shape.Schema) (*T, error) {
	for _, fault := range schema.Check(d.Value) {
		for _, key := range fault.Unknown {
			d.Fail(Path(fault.Path).In(key), "unknown key%s", Suggest(key, fault.Allowed))
		}
		if len(fault.Unknown) > 0 {
			continue
		}
		hint := ""
		if _, n := d.find(fault.Path); len(fault.Allowed) > 0 {
			hint = didYouMean(n.Value, fault.Allowed)
		}
		d.Fail(fault.Path, "%s%s", fault.Problem, hint)
	}
	if err := d.Err(); err != nil {
		return nil, err
	}
	var value T
	err := json.Unmarshal([]byte(jsonv.Canonical(d.Value)), &value, json.RejectUnknownMembers(true))
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		d.Fail(slices.Collect(semantic.JSONPointer.Tokens()), "cannot be read: %v", semantic.Err)
		return nil, d.Err()
	}
	return &value, err
}
