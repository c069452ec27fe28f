package inject

import (
	"strings"

	"github.com/interlock-guard/interlock/internal/normal"
)

// Removed stands where a flagged passage was cut out.
const Removed = "[" + FindingType + "]"

// Cut returns the text that r was found in, without its flagged passages if the
// policy asks for that.
func (d *Detector) Cut(text string, r Result) string {
	if !d.cut || !r.Flagged {
		return text
	}
	return cut(text, r.passages)
}

// CutJSON is [Detector.Cut] for the result of [Detector.ScanJSON]. The value keeps its shape.
func (d *Detector) CutJSON(value []byte, r Result) []byte {
	if !d.cut || !r.Flagged {
		return value
	}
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
