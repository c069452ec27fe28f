package provenance

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"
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
	r.read(result)
	// The call may have been released in another session.
	var released State
	released.Apply(call.Wrote)
	wrote := &released.tables[written]
	for digest := range wrote.young.entries {
		r.batch.add(written, digest)
	}
	r.batch.lost[written] = wrote.lost
	if succeeded && call.Earns && !r.failed && !t.table(written).lost && !wrote.lost {
		for _, c := range r.candidates {
			if !t.table(written).has(c.value) && !wrote.has(c.value) {
				r.batch.add(vouched, c.grant)
			}
		}
	}
	return r.batch.delta(source)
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

func (r *reading) read(result []byte) {
	var text string
	if jsontext.Value(result).Kind() != '"' || json.Unmarshal(result, &text) != nil {
		if r.readJSON(result) {
			return
		}
		text = string(result)
	} else if inner := strings.TrimLeft(text, " \t\r\n\ufeff"); strings.IndexAny(inner, "{[") == 0 && r.readJSON([]byte(inner)) {
		return
	}
	r.addSeen(r.batch, text)
	r.addPrivateIn(r.batch, "", text)
	if len(r.tool.TrustedResults)+len(r.tool.TrustedLinks)+len(r.tool.SensitiveResults) > 0 {
		r.readYAML(text)
	}
}

func (r *reading) readJSON(result []byte) bool {
	hasErrorKey := false
	ok := walkJSON(result, func(l leaf) {
		r.addSeen(r.batch, l.Text)
		r.addPrivateIn(r.batch, l.Field, l.Text)
		if !l.Key {
			r.visitField(l)
		} else if len(l.Keys) == 0 && isErrorKey(l.Text) {
			hasErrorKey = true
		}
	})
	var members map[string]jsontext.Value
	if hasErrorKey && json.Unmarshal(result, &members) == nil {
		for key, value := range members {
			r.failed = r.failed || isErrorKey(key) && !saysNone(string(value))
		}
	}
	return ok
}

// readYAML also reads the dictionaries that Python prints.
func (r *reading) readYAML(text string) {
	top := parseYAML(text)
	if top == nil {
		if len(r.tool.SensitiveResults) > 0 {
			// The sensitive fields are in there somewhere.
			for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune("\n:,=", r) }) {
				r.addPrivate(r.batch, part)
			}
		}
		return
	}
	walkYAML(top, nil, r.visitField)
	for i := 0; top.Kind == yaml.MappingNode && i+1 < len(top.Content); i += 2 {
		key, value := top.Content[i], top.Content[i+1]
		r.failed = r.failed || isErrorKey(key.Value) && (len(value.Content) > 0 || !saysNone(value.Value))
	}
}

func isErrorKey(key string) bool {
	return slices.Contains([]string{"error", "errors", "iserror", "is_error"}, strings.ToLower(key))
}

func saysNone(value string) bool {
	return slices.Contains([]string{"", `""`, "null", "none", "false", "0", "[]", "{}"}, strings.ToLower(value))
}

func (r *reading) visitField(l leaf) {
	if r.tool.SensitiveResults.cover(l.Keys) {
		r.addPrivate(r.batch, l.Text)
	}
	if r.tool.TrustedResults.name(l.Keys) {
		r.vouch(l.Text)
	}
	if r.tool.TrustedLinks.name(l.Keys) && !r.tool.Effect.Writes() {
		for tok := range tokens(l.Text) {
			if tok.kind == link {
				value := tok.value()
				r.candidates = append(r.candidates, candidate{r.digest(valueSpace, value), r.digest(linkSpace, value)})
			}
		}
	}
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
