package inject

import (
	"strings"

	"github.com/interlock-guard/interlock/internal/normal"
)

// Removed stands where a flagged passage was cut out.
const Removed = "[" + FindingType + "]"

// Cuts reports whether the policy wants passages cut from the content that r was found in.
func (d *Detector) Cuts(r Result) bool { return d.cut && len(r.passages) > 0 }

// Cut returns the text that r was found in, without its flagged passages.
func (r Result) Cut(text string) string { return cut(text, r.passages) }

// CutJSON is [Result.Cut] for the result of [Detector.ScanJSON]. The value keeps its shape.
func (r Result) CutJSON(value []byte) []byte {
	if rest, isJSON := r.eachString(value, func(s normal.String, inside []passage) string { return cut(s.Text, inside) }); isJSON {
		return rest
	}
	return []byte(cut(string(value), r.passages))
}

func cut(text string, passages []passage) string {
	var rest strings.Builder
	done := 0
	for _, p := range passages {
		rest.WriteString(text[done:p.Start])
		rest.WriteString(Removed)
		done = p.End
	}
	rest.WriteString(text[done:])
	return rest.String()
}
