package provenance

import (
	"strings"

	"github.com/go-json-experiment/json"
)

// Call is what a result needs to know of its call (rule 8). The gate stores it
// with the action. The zero value earns no trust.
type Call struct {
	// Earns says that the result's trusted fields can be believed.
	Earns bool `json:"earns,omitzero"`
	// Wrote marks the values that a write carries, so that they earn no trust by
	// coming back. Apply it when the call is released.
	Wrote Delta `json:"wrote,omitempty"`
}

// Result records what a tool returned: a JSON value, which may be a string that
// holds JSON, YAML or plain text. Source names the call in later holds, as in
// "read_ticket (call 3)", and must hold no content.
func (t Tracker) Result(source string, tool Tool, call Call, succeeded bool, result []byte) Delta {
	r := &reading{Tracker: t, tool: tool, batch: &batch{state: t.State}}
	readable := r.read(result)
	if readable && succeeded && call.Earns && !r.failed && !t.table(written).lost {
		var own State
		own.Apply(call.Wrote)
		for _, c := range r.candidates {
			if !t.table(written).has(c.value) && !own.tables[written].has(c.value) && !own.tables[written].lost {
				r.batch.add(vouched, c.grant)
			}
		}
	}
	return append(r.batch.delta(source), call.Wrote...)
}

// A reading is one pass over a result.
type reading struct {
	Tracker
	tool       Tool
	batch      *batch
	candidates []candidate
	// failed says that the result calls itself an error, whatever its status.
	failed bool
}

// A candidate is a digest to trust, unless the model itself wrote the value.
type candidate struct{ value, grant uint64 }

// read reports whether the result's fields could be told apart.
func (r *reading) read(result []byte) bool {
	var text string
	if json.Unmarshal(result, &text) != nil {
		if walkJSON(result, r.visit) == nil {
			return true
		}
		text = string(result)
	} else if start := strings.TrimLeft(text, " \t\r\n\ufeff"); strings.HasPrefix(start, "{") || strings.HasPrefix(start, "[") {
		if walkJSON([]byte(start), r.visit) == nil {
			return true
		}
	}
	r.candidates = nil
	r.addSeen(r.batch, text)
	r.addPrivateIn(r.batch, "", text)
	if len(r.tool.TrustedResults)+len(r.tool.TrustedLinks)+len(r.tool.SensitiveResults) == 0 {
		return false
	}
	doc := parseYAML(text)
	if doc != nil {
		walkYAML(doc, nil, r.visitField)
	} else if len(r.tool.SensitiveResults) > 0 {
		// The sensitive fields are in there somewhere.
		for line := range strings.Lines(text) {
			_, value, _ := strings.Cut(line, ":")
			r.addPrivate(r.batch, value)
			r.addPrivate(r.batch, line)
		}
	}
	return doc != nil
}

func (r *reading) visit(l leaf) {
	if l.kind != boolLeaf {
		r.addSeen(r.batch, l.text)
		r.addPrivateIn(r.batch, l.field(), l.text)
	}
	r.visitField(l)
}

func (r *reading) visitField(l leaf) {
	if l.kind == keyLeaf {
		return
	}
	if len(l.keys) > 0 && isErrorKey(l.keys[0]) && l.text != "" && l.text != "false" && l.text != "0" {
		r.failed = true
	}
	if l.kind == boolLeaf {
		return
	}
	if r.tool.SensitiveResults.cover(l.keys) {
		r.addPrivate(r.batch, l.text)
	}
	if r.tool.TrustedResults.name(l.keys) {
		r.vouch(l.text)
	}
	if r.tool.TrustedLinks.name(l.keys) && !r.tool.Effect.Writes() {
		for tok := range tokens(l.text) {
			if tok.kind == link {
				value := canonical(tok.text)
				r.candidates = append(r.candidates, candidate{r.digest(valueSpace, value), r.digest(linkSpace, value)})
			}
		}
	}
}

func isErrorKey(key string) bool {
	switch strings.ToLower(key) {
	case "error", "errors", "iserror", "is_error":
		return true
	}
	return false
}

// vouch takes a trusted field only as a whole value shaped like an identifier.
// From a write it takes only an id, which an address or a link is not.
func (r *reading) vouch(text string) {
	if r.tool.Effect.Writes() && (strings.Contains(text, "@") || len(destinations(text)) > 0) {
		return
	}
	if isIdentifier(text) {
		value := r.digest(valueSpace, canonical(text))
		r.candidates = append(r.candidates, candidate{value, value})
	}
	if number := grouped(text); number != "" {
		value := r.digest(groupedSpace, number)
		r.candidates = append(r.candidates, candidate{value, value})
	}
}

func (l leaf) field() string {
	if l.kind == keyLeaf || len(l.keys) == 0 {
		return ""
	}
	return l.keys[len(l.keys)-1]
}
