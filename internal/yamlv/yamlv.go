// Package yamlv reads a YAML file that a person wrote as a JSON value, and keeps
// the line of each part, so that a mistake can be reported where it is.
package yamlv

import (
	"bytes"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"

	"go.yaml.in/yaml/v4"

	"github.com/interlock-guard/interlock/internal/jsonv"
)

const (
	// MaxSize is the size of the largest file.
	MaxSize = 4 << 20
	// maxNodes bounds what aliases may expand to.
	maxNodes = 1 << 20
)

// Document is a parsed file. It collects the mistakes found in it.
type Document struct {
	// Value is as [jsonv.Decode] would give it.
	Value any

	name     string
	root     *yaml.Node
	nodes    int
	mistakes []Mistake
}

// Parse reads a file with one document. name appears in errors.
func Parse(name string, source []byte) (*Document, error) {
	if len(source) > MaxSize {
		return nil, fmt.Errorf("%s: larger than %d MiB", name, MaxSize>>20)
	}
	d := &Document{name: name}
	decoder := yaml.NewDecoder(bytes.NewReader(source))
	var first, second yaml.Node
	if err := decoder.Decode(&first); errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s:1: the file is empty", name)
	} else if err != nil {
		return nil, d.syntax(err, source)
	}
	if err := decoder.Decode(&second); err != nil && !errors.Is(err, io.EOF) {
		return nil, d.syntax(err, source)
	} else if err == nil && second.Content[0].ShortTag() != "!!null" {
		return nil, fmt.Errorf("%s:%d: a second document begins here; remove the --- line", name, second.Line)
	}
	d.root = first.Content[0]
	d.Value = d.convert(d.root, 0)
	return d, d.Err()
}

func (d *Document) convert(n *yaml.Node, depth int) any {
	if d.nodes++; d.nodes > maxNodes || depth > jsonv.MaxDepth {
		if len(d.mistakes) == 0 {
			d.at(n.Line, "nests deeper than %d levels, or its aliases expand to more than %d values", jsonv.MaxDepth, maxNodes)
		}
		d.nodes = maxNodes
		return nil
	}
	switch n.Kind {
	case yaml.AliasNode:
		return d.convert(n.Alias, depth+1)
	case yaml.MappingNode:
		return d.mapping(n, depth)
	case yaml.SequenceNode:
		list := make([]any, len(n.Content))
		for i, element := range n.Content {
			list[i] = d.convert(element, depth+1)
		}
		return list
	}
	return d.scalar(n)
}

func (d *Document) mapping(n *yaml.Node, depth int) map[string]any {
	object := map[string]any{}
	var merged []any
	for i := 0; i < len(n.Content); i += 2 {
		key, value := n.Content[i], d.convert(n.Content[i+1], depth+1)
		if _, taken := object[key.Value]; taken {
			d.at(key.Line, "the key %q appears twice; remove one", key.Value)
		}
		if key.ShortTag() != "!!merge" {
			object[key.Value] = value
		} else if list, ok := value.([]any); ok {
			merged = append(merged, list...)
		} else {
			merged = append(merged, value)
		}
	}
	for _, base := range merged {
		fields, ok := base.(map[string]any)
		if !ok {
			d.at(n.Line, "<< takes a mapping, or a list of them")
		}
		for key, value := range fields {
			if _, taken := object[key]; !taken {
				object[key] = value
			}
		}
	}
	return object
}

var (
	plainNumber = regexp.MustCompile(`^-?(0|[1-9][0-9]{0,99})(\.[0-9]{1,99})?$`)
	leadingZero = regexp.MustCompile(`^[-+]?0[0-9]`)
)

func (d *Document) scalar(n *yaml.Node) any {
	switch n.ShortTag() {
	case "!!null":
		return nil
	case "!!bool":
		var b bool
		if n.Decode(&b) == nil {
			return b
		}
	case "!!int", "!!float":
		// A plain number keeps all its digits. 0100 stays text: it may mean 100 or 64.
		var f float64
		if plainNumber.MatchString(n.Value) {
			return stdjson.Number(n.Value)
		} else if !leadingZero.MatchString(n.Value) && n.Decode(&f) == nil && !math.IsInf(f, 0) && !math.IsNaN(f) {
			return stdjson.Number(strconv.FormatFloat(f, 'f', -1, 64))
		}
	}
	return n.Value
}
