package scrub

import (
	"bytes"
	"errors"
	"io"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock-guard/interlock/internal/sensitive"
)

// JSON scrubs the strings of a JSON value and keeps its shape. The result's Text
// and Stored are JSON. A value that is not JSON is blocked.
func (s *Scrubber) JSON(value []byte, scope Scope) Result {
	var r Result
	sent, stored := splice{text: string(value)}, splice{text: string(value)}
	err := eachString(value, func(text, path string, start, end int) {
		if matches := sensitive.Find(text); len(matches) > 0 {
			toCaller, toStore := s.rewrite(text, matches, scope, path, &r)
			sent.replace(start, end, quote(toCaller))
			stored.replace(start, end, quote(toStore))
		}
	})
	if err != nil {
		return Result{Text: "null", Stored: "null", Blocked: true, BlockedBy: "INVALID_JSON"}
	}
	r.Text, r.Stored = sent.String(), stored.String()
	return r
}

var tokenForm = regexp.MustCompile(`\[[A-Z][A-Z0-9_]*_[1-9][0-9]*\]`)

// Restore puts real values back into a call's arguments. valueOf gets each
// [Token] in them; one that it does not know stays as it is.
func Restore(arguments []byte, valueOf func(token string) (string, bool)) ([]byte, error) {
	out := splice{text: string(arguments)}
	err := eachString(arguments, func(text, _ string, start, end int) {
		restored := tokenForm.ReplaceAllStringFunc(text, func(token string) string {
			if value, ok := valueOf(token); ok {
				return value
			}
			return token
		})
		if restored != text {
			out.replace(start, end, quote(restored))
		}
	})
	return []byte(out.String()), err
}

func eachString(value []byte, visit func(text, path string, start, end int)) error {
	dec := jsontext.NewDecoder(bytes.NewReader(value))
	for {
		before := int(dec.InputOffset())
		token, err := dec.ReadToken()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if token.Kind() == '"' {
			visit(token.String(), string(dec.StackPointer()), before+bytes.IndexByte(value[before:], '"'), int(dec.InputOffset()))
		}
	}
}

func quote(text string) string {
	// The only error is invalid UTF-8, which is replaced.
	quoted, _ := jsontext.AppendQuote(nil, text)
	return string(quoted)
}
