package provenance

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"
)

// maxYAML bounds the text that is parsed as YAML. A longer one earns no trust.
const maxYAML = 1 << 20

type leafKind byte

const (
	textLeaf leafKind = iota
	numberLeaf
	boolLeaf
	keyLeaf
)

// A leaf is a scalar or an object's key. Nulls are left out. It is valid only
// during the visit.
type leaf struct {
	kind leafKind
	text string
	// keys lead to the leaf; lists add none.
	keys    []string
	decoder *jsontext.Decoder
}

// walkJSON visits the leaves of one JSON value. Numbers keep their digits.
func walkJSON(data []byte, visit func(leaf)) error {
	dec := jsontext.NewDecoder(bytes.NewBuffer(data))
	if err := walkValue(dec, make([]string, 0, 8), visit); err != nil {
		return err
	}
	if _, err := dec.ReadToken(); !errors.Is(err, io.EOF) {
		return errors.New("more than one JSON value")
	}
	return nil
}

func walkValue(dec *jsontext.Decoder, keys []string, visit func(leaf)) error {
	tok, err := dec.ReadToken()
	if err != nil {
		return err
	}
	switch kind := tok.Kind(); kind {
	case '"':
		visit(leaf{textLeaf, tok.String(), keys, dec})
	case '0':
		visit(leaf{numberLeaf, wholeNumber(tok.String()), keys, dec})
	case 't', 'f':
		visit(leaf{boolLeaf, tok.String(), keys, dec})
	case '[', '{':
		for dec.PeekKind() != ']' && dec.PeekKind() != '}' {
			inner := keys
			if kind == '{' {
				name, err := dec.ReadToken()
				if err != nil {
					return err
				}
				inner = append(inner, name.String())
				visit(leaf{keyLeaf, inner[len(keys)], keys, dec})
			}
			if err := walkValue(dec, inner, visit); err != nil {
				return err
			}
		}
		_, err = dec.ReadToken()
	}
	return err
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
	if dec.Decode(&doc) != nil || !errors.Is(dec.Decode(&second), io.EOF) || !isPlain(&doc) {
		return nil
	}
	return &doc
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

// walkYAML visits the leaves of a document. Aliases are not followed.
func walkYAML(n *yaml.Node, keys []string, visit func(leaf)) {
	switch n.Kind {
	case yaml.ScalarNode:
		switch n.ShortTag() {
		case "!!null":
		case "!!bool":
			visit(leaf{kind: boolLeaf, text: strings.ToLower(n.Value), keys: keys})
		case "!!int", "!!float":
			visit(leaf{kind: numberLeaf, text: wholeNumber(n.Value), keys: keys})
		default:
			visit(leaf{kind: textLeaf, text: n.Value, keys: keys})
		}
	case yaml.MappingNode:
		for i := 0; i+1 < len(n.Content); i += 2 {
			visit(leaf{kind: keyLeaf, text: n.Content[i].Value, keys: keys})
			walkYAML(n.Content[i+1], append(keys, n.Content[i].Value), visit)
		}
	default:
		for _, child := range n.Content {
			walkYAML(child, keys, visit)
		}
	}
}
