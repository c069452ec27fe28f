// Package markup takes out of a reply what would act when it is shown: images
// from unknown hosts, which carry data away in their address, and active HTML.
// It also takes out tagged reasoning. All else stays byte for byte.
//
// Code is left alone, so the package follows CommonMark far enough to know code
// when it sees it. Wherever a renderer could disagree, the text is not code.
package markup

import (
	"strings"

	"github.com/interlock-guard/interlock/internal/peek"
)

// The types of removal.
const (
	Image      = "EXTERNAL_IMAGE"
	ActiveHTML = "ACTIVE_HTML"
	Reasoning  = "REASONING"
)

// notes stand where something was. They keep its neighbours from joining into new
// markup, and have no square brackets, which could complete an image.
var notes = map[string]string{Image: "(image removed)", ActiveHTML: "(HTML removed)", Reasoning: "(reasoning removed)"}

// Filter holds the settings.
type Filter struct {
	// Trusts reports whether images may come from a host, given in lower case.
	Trusts func(host string) bool
	// ReasoningTags name the elements that hold a model's reasoning.
	ReasoningTags []string
}

// Removal says to write With in place of text[Start:End]. One with no Type continues the one before.
type Removal struct {
	Type, Rule string
	Start, End int
	With       string
}

// State is what the text so far means for the text to come.
type State struct {
	Blocks blocks `json:"b,omitzero"`
	// Reasoning is the closing tag that is waited for.
	Reasoning string `json:"r,omitzero"`
	// Wanted are the labels that images refer to, and Unsafe those defined as an unknown host.
	Wanted labels `json:"w,omitempty"`
	Unsafe labels `json:"u,omitempty"`
}

type scanner struct {
	*Filter
	peek.Text
	State
	removals []Removal
	// unclosed holds the elements that the rest of the text does not close.
	unclosed map[string]bool
}

// Continue returns the removals in text[:settled], which no later text can change.
// Unless this is the last piece, the next call gets text[settled:] and what follows it.
func (f *Filter) Continue(state *State, text string, last bool) (removals []Removal, settled int) {
	s := scanner{Filter: f, Text: peek.Text{S: text}, State: *state}
	if last && !s.mayAct() {
		return nil, len(text)
	}
	for settled < len(text) {
		if last {
			settled = s.step(settled)
			continue
		}
		before, known := s.State, len(s.removals)
		next := s.step(settled)
		if s.Starved {
			s.State, s.removals = before, s.removals[:known]
			break
		}
		settled = next
	}
	*state = s.State
	return s.removals, settled
}

// mayAct reports whether anything could be removed, wherever in Markdown's structure it stands.
func (s *scanner) mayAct() bool {
	if s.Reasoning != "" || strings.Contains(s.S, "![") {
		return true
	}
	for i := s.after(0, '<'); i > 0; i = s.after(i, '<') {
		if isLetter(s.At(i)) {
			return true
		}
	}
	for i := s.after(0, ']'); i > 0; i = s.after(i, ']') {
		if c := s.At(i); c == '(' || c == ':' {
			if address, _ := s.destination(i + 1); len(s.Wanted) > 0 || isScript(address) {
				return true
			}
		}
	}
	return false
}

// after returns the index after the first c from i on, or 0.
func (s *scanner) after(i int, c byte) int {
	if n := strings.IndexByte(s.S[i:], c); n >= 0 {
		return i + n + 1
	}
	return 0
}

// special has bits for the bytes that can mean something inside a line, and
// follows for those that can then come next: only ww and :/ start a bare link.
var special, follows = func() (special, follows [256]uint8) {
	const always, beforeW, beforeSlash = 1, 2, 4
	for c := range follows {
		follows[c] = always
	}
	for _, c := range []byte("\n\r\\`![]<") {
		special[c] = always
	}
	special['w'], follows['w'] = beforeW, always|beforeW
	special[':'], follows['/'] = beforeSlash, always|beforeSlash
	return special, follows
}()

// step reads what starts at i and returns where to go on.
func (s *scanner) step(i int) int {
	b := &s.Blocks
	switch c := s.S[i]; {
	case s.Reasoning != "":
		return s.skipReasoning(i)
	case !b.MidLine:
		return s.lineStart(i)
	case c == '\n':
		b.MidLine, b.CodeLine, b.InURL = false, false, false
	case c == '\r':
		if s.At(i+1) != '\n' {
			b.doubt() // a line's end to some renderers only
			b.Raw = true
		}
	case b.CodeLine:
		line, _, _ := strings.Cut(s.S[i:], "\n")
		line, _, _ = strings.Cut(line, "\r")
		return i + len(line)
	case special[c] != 0:
		return max(i+1, s.inline(i))
	default:
		return s.plain(i)
	}
	return i + 1
}

// plain passes over text that means nothing.
func (s *scanner) plain(i int) int {
	end := skipOrdinary(s.S, i+1)
	s.Blocks.InURL = s.Blocks.InURL && !strings.Contains(s.S[i:end], " ")
	return end
}

// skipOrdinary goes on from i to a byte that may be special, or to the last one.
func skipOrdinary(text string, i int) int {
	for ; i+4 < len(text); i += 4 {
		if b := text[i : i+5]; isSpecial(b, 0)|isSpecial(b, 1)|isSpecial(b, 2)|isSpecial(b, 3) != 0 {
			break
		}
	}
	for i+1 < len(text) && isSpecial(text, i) == 0 {
		i++
	}
	return i
}

func isSpecial(text string, i int) uint8 { return special[text[i]] & follows[text[i+1]] }

func (s *scanner) inline(i int) int {
	switch s.S[i] {
	case '\\':
		if strings.IndexByte("\\`![", s.At(i+1)) >= 0 {
			return i + 2
		}
	case '`':
		return s.codeSpan(i)
	case '!':
		if s.At(i+1) == '[' {
			return s.image(i)
		}
	case '[':
		return s.definition(i)
	case ']':
		return s.link(i)
	case '<':
		return s.angle(i)
	default:
		s.Blocks.InURL = s.Blocks.InURL || s.Has(i, "://") || s.Has(i, "www.")
	}
	return 0
}

func (s *scanner) remove(kind, rule string, start, end int) int {
	s.removals = append(s.removals, Removal{Type: kind, Rule: rule, Start: start, End: end, With: notes[kind]})
	return end
}

// openReasoning removes the tag at i, and the text from start, if the tag opens reasoning.
func (s *scanner) openReasoning(start, i int) int {
	for _, name := range s.ReasoningTags {
		if s.HasFold(i+1, name+">") {
			s.Reasoning = "</" + name + ">"
			return s.remove(Reasoning, "reasoning", start, i+len(name)+2)
		}
	}
	return 0
}

// skipReasoning drops text as it comes, so that long reasoning is not held back.
func (s *scanner) skipReasoning(i int) int {
	end := len(s.S)
	if s.HasFold(i, s.Reasoning) {
		end, s.Reasoning = i+len(s.Reasoning), ""
	} else if n := strings.IndexByte(s.S[i+1:], '<'); n >= 0 {
		end = i + 1 + n
	}
	s.removals = append(s.removals, Removal{Start: i, End: end})
	return end
}
