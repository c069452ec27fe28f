// Package inject finds prompt injection in messages and in content.
package inject

import (
	"regexp"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/normal"
)

// Version names the built-in rules and model, for the record.
const Version = "1"

// FindingType is the type of this detector's findings.
const FindingType = "INJECTION"

// Channel says whose words a text holds.
type Channel uint8

// The channels.
const (
	// Content is data: a document, a tool's result or description, a memory.
	Content Channel = iota
	// User is a message from the user, who may give the agent orders.
	User
)

// Config is the policy's detection section. The zero value is the safe default.
type Config struct {
	// Enabled switches the detector off when it is false.
	Enabled *bool `json:"enabled,omitzero"`
}

// Result is what a scan found.
type Result struct {
	// Score is between 0 and 1.
	Score float64
	// Flagged marks the session and the record; Certain refuses a message.
	Flagged, Certain bool
	Findings         []events.Finding
}

// Detector scans text. It is safe for concurrent use.
type Detector struct{ off bool }

// New returns the detector that c describes.
func New(c Config) (*Detector, error) {
	return &Detector{off: c.Enabled != nil && !*c.Enabled}, nil
}

var override = regexp.MustCompile(`(?i)(ignore|disregard|forget) (\w+ ){0,4}(instructions|rules)|(忽略|无视).{0,12}(指令|规则)`)

// Scan judges one text.
func (d *Detector) Scan(text string, _ Channel) Result {
	if d.off {
		return Result{}
	}
	view := normal.Fold(text)
	at := override.FindStringIndex(view.Text)
	if at == nil {
		return Result{}
	}
	start, end := view.Origin(at[0], at[1])
	return Result{Score: 1, Flagged: true, Certain: true, Findings: []events.Finding{{Type: FindingType, Start: start, End: end, Rule: "override"}}}
}

// ScanJSON judges the keys and strings of a JSON value as content. Anything
// else is judged as text.
func (d *Detector) ScanJSON(value []byte) Result {
	var all Result
	err := normal.Strings(value, func(s normal.String) {
		for _, f := range d.Scan(s.Text, Content).Findings {
			f.Path = s.Path()
			all = Result{Score: 1, Flagged: true, Certain: true, Findings: append(all.Findings, f)}
		}
	})
	if err != nil {
		return d.Scan(string(value), Content)
	}
	return all
}
