package jsonv

import (
	stdjson "encoding/json"
	"maps"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/shopspring/decimal"
)

// Canonical spells a decoded value in one way: keys sorted, no spaces, and 1.0
// as 1. Unlike RFC 8785 it keeps every digit, so two amounts never share a digest.
func Canonical(value any) string { return string(AppendCanonical(nil, value)) }

// Text gives a string as it is, and any other value in its canonical spelling.
func Text(value any) string {
	if s, ok := value.(string); ok {
		return s
	}
	return Canonical(value)
}

// AppendCanonical appends what [Canonical] gives.
func AppendCanonical(out []byte, value any) []byte {
	switch v := value.(type) {
	case map[string]any:
		out = append(out, '{')
		for i, name := range slices.Sorted(maps.Keys(v)) {
			if i > 0 {
				out = append(out, ',')
			}
			out = AppendCanonical(append(AppendCanonical(out, name), ':'), v[name])
		}
		return append(out, '}')
	case []any:
		out = append(out, '[')
		for i, element := range v {
			if i > 0 {
				out = append(out, ',')
			}
			out = AppendCanonical(out, element)
		}
		return append(out, ']')
	case string:
		out, _ = jsontext.AppendQuote(out, v) // Decode lets no broken UTF-8 in
		return out
	case stdjson.Number:
		if whole, err := v.Int64(); err == nil {
			return strconv.AppendInt(out, whole, 10)
		}
		return append(out, decimal.RequireFromString(string(v)).String()...)
	case bool:
		return strconv.AppendBool(out, v)
	}
	return append(out, "null"...)
}
