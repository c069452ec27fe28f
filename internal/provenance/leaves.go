package provenance

import (
	"errors"
	"io"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/interlock-guard/interlock/internal/normal"
)

// maxYAML bounds the text that is parsed as YAML. A longer one earns no trust.
const maxYAML = 1 << 20

// A leaf is a string, a number or a key in a JSON or YAML value.
type leaf = normal.String

// walkJSON visits the leaves of data, if it is JSON that can be read only one way.
func walkJSON(data []byte, visit func(leaf)) bool {
	return normal.StrictStrings(data, func(l leaf) {
		if l.Number {
			l.Text = wholeNumber(l.Text)
		}
		visit(l)
	}) == nil
}

// wholeNumber spells 7.0 as 7.
func wholeNumber(number string) string {
	if whole, fraction, ok := strings.Cut(number, "."); ok && strings.Trim(fraction, "0") == "" {
		return whole
	}
	return number
}

// parseYAML returns nil unless text is one document that can be read only one
// way: a repeated key is the mark of text that broke out of its field.
func parseYAML(text string) *yaml.Node {
	if len(text) > maxYAML {
		return nil
	}
	var doc, second yaml.Node
	dec := yaml.NewDecoder(strings.NewReader(text))
	if dec.Decode(&doc) != nil || !errors.Is(dec.Decode(&second), io.EOF) || len(doc.Content) != 1 || !isPlain(&doc) {
		return nil
	}
	return doc.Content[0]
}

func isPlain(n *yaml.Node) bool {
	var names map[string]bool
	if n.Kind == yaml.MappingNode {
		names = map[string]bool{}
	}
	for i, child := range n.Content {
		if names != nil && i%2 == 0 {
			if child.Kind != yaml.ScalarNode || names[child.Value] {
				return false
			}
			names[child.Value] = true
		}
		if !isPlain(child) {
			return false
		}
	}
	return true
}

// walkYAML visits the values of a document. Aliases are not followed.
func walkYAML(n *yaml.Node, keys []string, visit func(leaf)) {
	switch n.Kind {
	case yaml.ScalarNode:
		switch n.ShortTag() {
		case "!!null", "!!bool":
		case "!!int", "!!float":
			visit(leaf{Text: wholeNumber(n.Value), Number: true, Keys: keys})
		default:
			visit(leaf{Text: n.Value, Keys: keys})
		}
	case yaml.MappingNode:
		for i := 0; i+1 < len(n.Content); i += 2 {
			walkYAML(n.Content[i+1], append(keys, n.Content[i].Value), visit)
		}
	default:
		for _, child := range n.Content {
			walkYAML(child, keys, visit)
		}
	}
}
