package normal

import (
	"errors"
	"strconv"
	"strings"
	"unicode/utf8"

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

	walk *walk
}

// Path returns the JSON pointer; a key has that of its value. It takes time in
// proportion to its length, so ask only when there is something to report.
func (s String) Path() string {
	var path strings.Builder
	for _, in := range s.walk.open[1:] {
		path.WriteByte('/')
		if in.isObject {
			path.WriteString(pointerEscapes.Replace(in.field))
		} else {
			path.WriteString(strconv.Itoa(in.index))
		}
	}
	return path.String()
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// Strings visits the keys, strings and numbers of a JSON value in order. If the
// value is not JSON, it visits none.
func Strings(value []byte, visit func(String)) error {
	_, err := Rewrite(value, unchanged(visit))
	return err
}

// StrictStrings is like [Strings], and also refuses JSON that can be read in two
// ways: a repeated key, or invalid UTF-8.
func StrictStrings(value []byte, visit func(String)) error {
	if !jsontext.Value(value).IsValid() {
		return ErrNotJSON
	}
	rewriteValid(value, unchanged(visit))
	return nil
}

func unchanged(visit func(String)) func(String) string {
	return func(s String) string {
		visit(s)
		return s.Text
	}
}

// Rewrite is like [Strings], and puts what rewrite returns in each one's place;
// a changed number becomes a string. Every other byte stays, and if nothing
// changes the result is value itself. Keys that become equal are not told apart.
func Rewrite(value []byte, rewrite func(String) string) ([]byte, error) {
	if !jsontext.Value(value).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) {
		return nil, ErrNotJSON
	}
	return rewriteValid(value, rewrite), nil
}

// A walk goes through a value that is known to be valid. So it need only tell
// strings from the marks between them, at a fraction of a decoder's cost.
type walk struct {
	text   string
	isUTF8 bool
	// open holds the top level and the objects and arrays that the walk is in.
	open []container
	// keys has the current name of each open object.
	keys []string
	// backslash is the offset of the next one, or the text's length.
	backslash int
	unquoted  []byte
}

type container struct {
	isObject, wantsKey bool
	index              int
	// field is an object's current name. An array has that of its parent.
	field string
}

func rewriteValid(value []byte, rewrite func(String) string) []byte {
	text := string(value)
	w := &walk{text: text, isUTF8: utf8.Valid(value), open: make([]container, 1, 8), keys: make([]string, 0, 8), backslash: -1}
	var out []byte
	done := 0
	for start := w.skipMarks(0); start < len(text); {
		in := &w.open[len(w.open)-1]
		content, end := w.read(start)
		field, keys, isKey := in.field, w.keys, in.wantsKey
		if isKey {
			last := len(keys) - 1
			in.wantsKey, in.field, keys[last] = false, content, content
			field, keys = "", keys[:last]
		}
		if to := rewrite(String{Text: content, Key: isKey, Number: text[start] != '"', Field: field, Keys: keys, walk: w}); to != content {
			if out == nil {
				out = make([]byte, 0, len(text)+len(to))
			}
			out = append(out, text[done:start]...)
			out, _ = jsontext.AppendQuote(out, to) // on error it has replaced the invalid bytes
			done = end
		}
		start = w.skipMarks(end)
	}
	if out == nil {
		return value
	}
	return append(out, text[done:]...)
}

// skipMarks follows the structure from i up to the next string or number.
func (w *walk) skipMarks(i int) int {
	for ; i < len(w.text); i++ {
		switch c := w.text[i]; c {
		case '"', '-', '0', '1', '2', '3', '4', '5', '6', '7', '8', '9':
			return i
		case ',':
			in := &w.open[len(w.open)-1]
			in.index, in.wantsKey = in.index+1, in.isObject
		case '{':
			w.open, w.keys = append(w.open, container{isObject: true, wantsKey: true}), append(w.keys, "")
		case '[':
			w.open = append(w.open, container{field: w.open[len(w.open)-1].field})
		case '}':
			w.open, w.keys = w.open[:len(w.open)-1], w.keys[:len(w.keys)-1]
		case ']':
			w.open = w.open[:len(w.open)-1]
		}
	}
	return i
}

var inNumber = byteSet("0123456789+-.eE")

// read returns the string or number at start, and its end.
func (w *walk) read(start int) (content string, end int) {
	text := w.text
	if end = start + 1; text[start] != '"' {
		for end < len(text) && inNumber[text[end]] {
			end++
		}
		return text[start:end], end
	}
	if w.backslash < start {
		if w.backslash = start + strings.IndexByte(text[start:], '\\'); w.backslash < start {
			w.backslash = len(text)
		}
	}
	if closing := end + strings.IndexByte(text[end:], '"'); closing < w.backslash && w.isUTF8 {
		return text[end:closing], closing + 1
	}
	for ; text[end] != '"'; end++ {
		if text[end] == '\\' {
			end++
		}
	}
	end++
	w.unquoted, _ = jsontext.AppendUnquote(w.unquoted[:0], text[start:end]) // on error it has replaced the invalid bytes
	return string(w.unquoted), end
}
