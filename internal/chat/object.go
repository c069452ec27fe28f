package chat

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// lenient lets a model's broken character become U+FFFD.
var lenient = jsontext.AllowInvalidUTF8(true)

// object keeps the fields that we do not know as they were written.
type object map[string]jsontext.Value

func objectOf(data []byte, options ...json.Options) (object, error) {
	var o object
	if err := json.Unmarshal(data, &o, options...); err != nil || o == nil {
		return object{}, errors.New("not an object")
	}
	return o, nil
}

// has reports whether the field is there, and not null.
func (o object) has(name string) bool { return o[name] != nil && o[name].Kind() != 'n' }

// text is empty for a field that is no string.
func (o object) text(name string) string {
	if o[name].Kind() != '"' {
		return ""
	}
	text, _ := jsontext.AppendUnquote(nil, o[name]) // a broken character becomes U+FFFD
	return string(text)
}

// get reads a field if it is there, and reports whether it is missing or fits.
func get[T any](o object, name string, value *T) bool {
	return !o.has(name) || json.Unmarshal(o[name], value, lenient) == nil
}

func set[T any](o object, name string, value T) { o[name] = encode(value) }

// encode takes only values that were read from JSON, or are our own.
func encode[T any](value T) jsontext.Value {
	data, _ := json.Marshal(value, lenient, json.Deterministic(true))
	return data
}

// mistakable finds a field that is spelled almost like one of the names. A server
// that ignores case would read it in place of the one that was judged.
func (o object) mistakable(names ...string) (string, bool) {
	for field := range o {
		for _, name := range names {
			if field != name && strings.EqualFold(field, name) {
				return name, true
			}
		}
	}
	return "", false
}

// isUnjudgeable knows the names of fields that hold the model's words in a form
// that cannot be redacted, or that no user is to see.
func isUnjudgeable(name string) bool {
	name = strings.ToLower(name)
	return slices.Contains([]string{"tokens", "text", "content", "prompt", "prompt_text", "function_call", "interlock", "__verbose"}, name) ||
		slices.ContainsFunc([]string{"logprob", "reasoning", "thinking", "audio", "token_ids"}, func(part string) bool { return strings.Contains(name, part) })
}

// without returns the fields that are not among the names and may pass on.
func (o object) without(names ...string) object {
	rest := maps.Clone(o)
	for _, name := range names {
		delete(rest, name)
	}
	maps.DeleteFunc(rest, func(name string, _ jsontext.Value) bool { return isUnjudgeable(name) })
	return rest
}
