package chat

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/interlock-guard/interlock/internal/normal"
)

// An aside is a string or a key of a request outside its messages' texts and its
// calls' arguments: a name, a schema's description, a field that we do not know.
// A chat template may show the model any of them, so they are passages too.

const (
	kindField = "field"
	maxAsides = 20_000
	// A word has at most so many bytes, and so many runs of letters alone.
	maxWord, maxRuns = 64, 3
)

// aside tells one from another.
type aside struct{ field, text string }

// lead goes before the text, since a field's name may be all that marks a secret.
// Gemini's signature of a call is none, and must go back to it whole.
func (a aside) lead() string {
	if a.field == "" || a.field == "thought_signature" || !isWord(a.field) {
		return ""
	}
	return a.field + ": "
}

// isWord reports whether a text is a setting or an id, with no room for a sentence.
func isWord(text string) bool {
	if len(text) > maxWord {
		return false
	}
	isSign := func(r rune) bool { return strings.ContainsRune("_-.:/", r) }
	runs := 0
	for run := range strings.FieldsFuncSeq(text, isSign) {
		if strings.ContainsFunc(run, func(r rune) bool { return (r < '0' || r > '9') && (r|' ' < 'a' || r|' ' > 'z') }) {
			return false
		}
		if !strings.ContainsAny(run, "0123456789") {
			runs++
		}
	}
	return runs <= maxRuns
}

func (x *exchange) isSensitive(a aside) bool { return len(x.policy.Scrubber.Find(a.lead()+a.text)) > 0 }

// holdsSensitive reports whether a string or a key of a JSON value is sensitive.
func (x *exchange) holdsSensitive(value []byte) (holds bool) {
	_ = normal.Strings(value, func(s normal.String) { // it was read before
		holds = holds || !s.Number && x.isSensitive(aside{s.Field, s.Text})
	})
	return holds
}

// findAsides gives those that need a verdict: all but the words in which nothing
// is found. A tool's definition is scanned whole, so of it only the sensitive count.
func (x *exchange) findAsides() ([]unseen, error) {
	var found []unseen
	x.asides = map[aside]*passage{}
	words := map[aside]bool{}
	search := func(where string, value []byte, needs func(normal.String, aside) bool) {
		_ = normal.Strings(value, func(s normal.String) { // it was read before
			a := aside{s.Field, s.Text}
			if s.Number || s.Text == "" || len(found) > maxAsides || x.asides[a] != nil || words[a] || !needs(s, a) {
				return
			}
			if isWord(a.text) && !x.isSensitive(a) {
				words[a] = true
				return
			}
			p := &passage{text: a.lead() + a.text}
			p.identify(x.key, kindField, a.field, a.text)
			x.asides[a], found = p, append(found, unseen{passage: p, id: fmt.Sprintf("%s.fields[%d]", where, len(found)), kind: kindField})
		})
	}
	rest := x.passing()
	delete(rest, "model")
	delete(rest, "tools")
	search("request", encode(rest), func(normal.String, aside) bool { return true })
	if x.toolScan.sensitive {
		search("tools", x.fields["tools"], func(_ normal.String, a aside) bool { return x.isSensitive(a) })
	}
	for i, m := range x.messages {
		if rest := m.rest(); rest != nil {
			search(fmt.Sprintf("messages[%d]", i), encode(rest), func(s normal.String, _ aside) bool { return !m.covers(s) })
		}
	}
	if len(found) > maxAsides {
		return nil, badRequest("the request may have at most %d texts beside those of its messages", maxAsides)
	}
	return found, nil
}

// rest is what a message has beside its role and its text; nil for most.
func (m *message) rest() object {
	isText := m.fields["content"].Kind() == '"'
	if isText && len(m.fields) == 2 {
		return nil
	}
	rest := maps.Clone(m.fields)
	if delete(rest, "role"); isText {
		delete(rest, "content")
	}
	return rest
}

// covers reports whether a string is one of the message's passages, or the
// substance of a part that passes unchecked.
func (m *message) covers(s normal.String) bool {
	switch {
	case s.Key:
		return false
	case s.Keys[0] != "content":
		return slices.Equal(s.Keys, []string{"tool_calls", "function", "arguments"})
	case len(s.Keys) == 2 && (s.Field == "text" || s.Field == "refusal"):
		return true
	}
	return m.unchecked != nil && (s.Field == "url" || s.Field == "data" || s.Field == "file_data" || strings.HasPrefix(s.Text, "data:"))
}

// replaceAsides puts their verdicts' texts into the request for the upstream.
func (x *exchange) replaceAsides(body []byte) []byte {
	changed := map[aside]string{}
	for a, p := range x.asides {
		if p.instead != nil {
			changed[a] = strings.TrimPrefix(*p.instead, a.lead())
		}
	}
	if len(changed) == 0 {
		return body
	}
	body, _ = normal.Rewrite(body, func(s normal.String) string { // we wrote it
		if text, ok := changed[aside{s.Field, s.Text}]; ok {
			return text
		}
		return s.Text
	})
	return body
}
