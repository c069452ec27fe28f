package provenance

import (
	"slices"
	"strings"
	"unicode"
)

// minIndexed is the length of the shortest id that is worth looking for.
const minIndexed = 4

// Indexed lists the values in a JSON document that an analyst may later look
// for: e-mail addresses, links, the hosts of both, and ids. It stops at limit,
// and then reports that there are more.
func Indexed(document []byte, limit int) (values []string, more bool) {
	add := func(value string) {
		if value != "" && !slices.Contains(values, value) {
			if more = more || len(values) == limit; !more {
				values = append(values, value)
			}
		}
	}
	_ = walkJSON(document, func(l leaf) { // what is not JSON has no values
		if len(l.Keys) == 1 && (l.Keys[0] == "action_id" || l.Keys[0] == "carry") {
			return // the platform's own, and no content
		}
		for tok := range markedTokens(l.Text) {
			if more {
				return
			}
			value := indexed(tok)
			if add(value); tok.kind == address {
				add(value[strings.LastIndexByte(value, '@')+1:])
			} else if tok.kind == link {
				add(authority(value))
			}
		}
	})
	return values, more
}

// IndexedAs returns the form in which [Indexed] lists a value, or "" if it
// never does.
func IndexedAs(value string) string {
	found := slices.Collect(tokens(value))
	if len(found) != 1 {
		return ""
	}
	return indexed(found[0])
}

// indexed leaves out plain words, and plain numbers: the digest of a card or a
// phone outlives erasure, and whoever has the key could undo it by counting.
func indexed(tok token) string {
	isID := tok.kind == word && len(tok.text) >= minIndexed && len(tok.text) <= maxIdentifier &&
		strings.ContainsFunc(tok.text, unicode.IsDigit) && strings.ContainsFunc(tok.text, unicode.IsLetter)
	if isID || tok.kind == address || tok.kind == link {
		return canonical(tok.text)
	}
	return ""
}
