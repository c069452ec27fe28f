package normal

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// ErrNotJSON is returned for anything but one JSON value. It quotes no content.
var ErrNotJSON = errors.New("not a JSON value")

// String is a string inside a JSON value. It is valid only during the visit.
type String struct {
	Text string
	// Key is set for a member's name.
	Key bool
	// Number is set when Text is a number's literal, which may be a card or a phone.
	Number bool
	// Field is the name of the member that this is the value of, directly or
	// inside arrays. It is empty for a key.
	Field string
	// Keys are the names of the members that lead here from the top; arrays add
	// none, and a key's own name is not among them.
	Keys []string

	decoder *jsontext.Decoder
}

// Path returns the JSON pointer; a key has that of its value. It takes time in
// proportion to its length, so ask only when there is something to report.
func (s String) Path() string { return string(s.decoder.StackPointer()) }

// Strings visits the keys, strings and numbers of a JSON value in order.
func Strings(value []byte, visit func(String)) error {
	_, err := Rewrite(value, func(s String) string {
		visit(s)
		return s.Text
	})
	return err
}

// Rewrite is like [Strings], and puts what rewrite returns in each one's place;
// a changed number becomes a string. Every other byte stays, and if nothing
// changes the result is value itself. Keys that become equal are not told apart.
func Rewrite(value []byte, rewrite func(String) string) ([]byte, error) {
	dec := jsontext.NewDecoder(bytes.NewBuffer(value), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	var (
		out    []byte
		done   int
		fields = make([]string, 1, 8) // by depth
		keys   = make([]string, 0, 8) // by open object
	)
	for first := true; first || dec.StackDepth() > 0; first = false {
		token, err := dec.ReadToken()
		if err != nil {
			return nil, ErrNotJSON
		}
		depth, kind := dec.StackDepth(), token.Kind()
		if kind == '{' || kind == '[' {
			fields = append(fields[:depth], fields[depth-1])
		}
		switch kind {
		case '{':
			keys = append(keys, "")
		case '}':
			keys = keys[:len(keys)-1]
		}
		if kind != '"' && kind != '0' {
			continue
		}
		s := String{Text: token.String(), Number: kind == '0', Field: fields[depth], Keys: keys, decoder: dec}
		if parent, n := dec.StackIndex(depth); parent == '{' && n%2 == 1 {
			s.Key, s.Field, fields[depth] = true, "", s.Text
			s.Keys, keys[len(keys)-1] = keys[:len(keys)-1], s.Text
		}
		if text := rewrite(s); text != s.Text {
			end := int(dec.InputOffset())
			start := end - len(s.Text)
			if !s.Number {
				start = openingQuote(value, end-1)
			}
			out = append(out, value[done:start]...)
			out, _ = jsontext.AppendQuote(out, text) // on error it has replaced the invalid bytes
			done = end
		}
	}
	if _, err := dec.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, ErrNotJSON
	}
	if out == nil {
		return value, nil
	}
	return append(out, value[done:]...), nil
}

// openingQuote finds the start of a valid string: every quote inside it follows
// a backslash, and the opening one never does.
func openingQuote(value []byte, closing int) int {
	for i := closing; ; {
		if i = bytes.LastIndexByte(value[:i], '"'); i == 0 || value[i-1] != '\\' {
			return i
		}
	}
}
