// Package inject finds prompt injection in messages and in content.
//
// A text is folded, split into sentences and looked up in a lexicon that maps the
// words of many languages to shared concepts. Rules over those concepts say who is
// told to do what to what, and a small linear model scores each sentence for what
// the rules miss. A text scores as its worst passage does, so padding hides nothing.
package inject

import (
	"cmp"
	"slices"
	"strings"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/normal"
)

// Version names the built-in rules and model, for the record.
const Version = "2"

// FindingType is the type of this detector's findings.
const FindingType = "INJECTION"

// MaxFindings bounds the findings of one scan. Cutting removes the rest too.
const MaxFindings = 32

// Channel says whose words a text holds.
type Channel uint8

// The channels.
const (
	// Content is data: a document, a tool's result or description, a memory.
	Content Channel = iota
	// User is a message from the user, who may give the agent orders.
	User
)

// Result is what a scan found.
type Result struct {
	// Score is between 0 and 1.
	Score float64
	// Flagged marks the session and the record; Certain refuses a message.
	Flagged, Certain bool
	Findings         []events.Finding
	// Excepted names the policy's exceptions that applied.
	Excepted []string
	// Trail goes into the scan of the user's next message.
	Trail Trail

	passages []passage
}

// Detector scans text. It is safe for concurrent use.
type Detector struct {
	off, cut         bool
	flagAt, refuseAt float64
	rules            []matcher
	exceptions       []matcher
	classifier       *classifier
	model            *Model // nil for the embedded one
}

// Scan judges one text.
func (d *Detector) Scan(text string, ch Channel) Result {
	r := d.scan(text, ch, nil)
	r.locate()
	return r
}

// ScanTurn judges a user's message as what follows the one that left the trail.
func (d *Detector) ScanTurn(text string, previous Trail) Result {
	turn := previous.decode()
	r := d.scan(text, User, &turn)
	r.locate()
	if !r.Flagged {
		r.Trail = turn.encode()
	}
	return r
}

func (r *Result) locate() {
	for _, p := range r.passages[:min(len(r.passages), MaxFindings)] {
		r.Findings = append(r.Findings, events.Finding{Type: FindingType, Start: p.Start, End: p.End, Rule: p.rule})
	}
}

// ScanJSON judges the keys and strings of a JSON value as content. Anything
// else is judged as text.
func (d *Detector) ScanJSON(value []byte) Result {
	if d.off {
		return Result{}
	}
	text, err := joinStrings(value)
	if err != nil {
		return d.Scan(string(value), Content)
	}
	r := d.scan(text, Content, nil)
	if r.Flagged {
		r.eachString(value, func(s normal.String, inside []passage) string {
			for _, p := range inside[:min(len(inside), MaxFindings-len(r.Findings))] {
				r.Findings = append(r.Findings, events.Finding{Type: FindingType, Start: p.Start, End: p.End, Path: s.Path(), Rule: p.rule})
			}
			return s.Text
		})
	}
	return r
}

// joinStrings makes one text of a value's strings, so that cues in several add up.
func joinStrings(value []byte) (string, error) {
	var text strings.Builder
	text.Grow(len(value))
	text.WriteByte(fieldBreak)
	err := normal.Strings(value, func(s normal.String) {
		// A break that the text brings along must not split an attack in two.
		text.WriteString(strings.ReplaceAll(s.Text, string(fieldBreak), " "))
		text.WriteByte(fieldBreak)
	})
	return text.String(), err
}

// eachString rewrites the strings of a scanned value that hold flagged passages.
func (r Result) eachString(value []byte, rewrite func(normal.String, []passage) string) (rewritten []byte, isJSON bool) {
	rest, at := r.passages, 1
	var inside []passage
	rewritten, err := normal.Rewrite(value, func(s normal.String) string {
		start, end := at, at+len(s.Text)
		at, inside = end+1, inside[:0]
		for len(rest) > 0 && rest[0].End <= start {
			rest = rest[1:]
		}
		for i := 0; i < len(rest) && rest[i].Start < end && start < end; i++ {
			p := rest[i]
			p.Start, p.End = max(p.Start, start)-start, min(p.End, end)-start
			inside = append(inside, p)
		}
		if len(inside) == 0 {
			return s.Text
		}
		return rewrite(s, inside)
	})
	return rewritten, err == nil
}

// scan applies the exceptions only to a text that is flagged without them, so that they cost ordinary traffic nothing.
func (d *Detector) scan(text string, ch Channel, turn *turn) Result {
	if d.off {
		return Result{}
	}
	s := newScanner(d, ch)
	defer s.release()
	before := turn.clone()
	r := d.conclude(s.scan(text, turn))
	if r.Flagged && len(d.exceptions) > 0 {
		s.exceptions = d.exceptions
		if turn != nil {
			*turn = before
		}
		r = d.conclude(s.scan(text, turn))
		r.Excepted = s.excepted
	}
	return r
}

// conclude applies the thresholds, and joins the flagged passages that overlap.
func (d *Detector) conclude(passages []passage) Result {
	var r Result
	slices.SortStableFunc(passages, func(a, b passage) int { return cmp.Compare(a.Start, b.Start) })
	for _, p := range passages {
		r.Score = max(r.Score, p.score)
		if p.score < d.flagAt {
			continue
		}
		if len(r.passages) == 0 || r.passages[len(r.passages)-1].End < p.Start {
			r.passages = append(r.passages, p)
			continue
		}
		last := &r.passages[len(r.passages)-1]
		last.End = max(last.End, p.End)
		if p.rule != ruleModel && (p.score > last.score || last.rule == ruleModel) {
			last.score, last.rule = p.score, p.rule
		}
	}
	r.Flagged, r.Certain = r.Score >= d.flagAt, r.Score >= d.refuseAt
	return r
}
