package scrub

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock-guard/interlock/internal/normal"
)

// Expose keeps only the listed fields of a JSON result. A field is a path such as
// customer.name, and arrays on the way are passed through. JSON that a tool returns
// as a string is filtered in the same way; any other text has no fields, and becomes null.
func Expose(result []byte, fields []string) ([]byte, error) {
	wanted := fieldTree{}
	for _, field := range fields {
		wanted.add(strings.Split(field, "."))
	}
	if jsontext.Value(result).Kind() != '"' {
		return wanted.filter(result)
	}
	text, err := jsontext.AppendUnquote(nil, bytes.TrimSpace(result))
	if err != nil {
		return nil, normal.ErrNotJSON
	}
	if !jsontext.Value(text).IsValid() {
		return []byte("null"), nil
	}
	if text, err = wanted.filter(text); err != nil {
		return nil, err
	}
	return jsontext.AppendQuote(nil, text)
}

// fieldTree holds the wanted members of an object. One that maps to nil is wanted whole.
type fieldTree map[string]fieldTree

func (t fieldTree) add(path []string) {
	below, known := t[path[0]]
	switch {
	case len(path) == 1:
		t[path[0]] = nil
	case !known:
		t[path[0]] = fieldTree{}
		t[path[0]].add(path[1:])
	case below != nil:
		below.add(path[1:])
	}
}

func (t fieldTree) filter(value []byte) ([]byte, error) {
	out, err := t.appendWanted(nil, jsontext.NewDecoder(bytes.NewBuffer(value)))
	if err != nil {
		return nil, normal.ErrNotJSON
	}
	return out, nil
}

func (t fieldTree) appendWanted(out []byte, dec *jsontext.Decoder) ([]byte, error) {
	open := dec.PeekKind()
	if t == nil || open != '{' && open != '[' {
		value, err := dec.ReadValue()
		if t != nil {
			value = []byte("null")
		}
		return append(out, value...), err
	}
	_, err := dec.ReadToken()
	out = append(out, byte(open))
	for first := len(out); err == nil && dec.PeekKind() != '}' && dec.PeekKind() != ']'; {
		below, wanted, name := t, true, ""
		if open == '{' {
			var key jsontext.Token
			if key, err = dec.ReadToken(); err != nil {
				break
			}
			name = key.String()
			below, wanted = t[name]
		}
		if !wanted {
			err = dec.SkipValue()
			continue
		}
		if len(out) > first {
			out = append(out, ',')
		}
		if open == '{' {
			out, _ = jsontext.AppendQuote(out, name) // the decoder has checked its UTF-8
			out = append(out, ':')
		}
		out, err = below.appendWanted(out, dec)
	}
	if err != nil {
		return nil, err
	}
	closing, err := dec.ReadToken()
	return append(out, byte(closing.Kind())), err
}
