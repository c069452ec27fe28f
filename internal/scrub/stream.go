package scrub

import (
	"slices"
	"sort"
	"unicode/utf8"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/scrub/markup"
	"github.com/interlock-guard/interlock/internal/sensitive"
)

// ProtectedText is the type of the finding that output quotes a protected text.
const ProtectedText = "PROTECTED_TEXT"

// Stream is the state of an output between two pieces; the zero value is its
// start. It holds raw text, so it is sealed before it goes anywhere.
//
// Output passes three stages, each of which holds back what it cannot yet judge:
// protected text, sensitive values, markup. Markup comes last because a mask has
// brackets, and so can complete an image that was not there before.
type Stream struct {
	// Held is the text from Offset on, of which the search has seen Searched bytes.
	Offset   int                `json:"o,omitzero"`
	Held     []byte             `json:"h,omitempty"`
	Searched int                `json:"n,omitzero"`
	Search   sensitive.Progress `json:"s,omitzero"`
	// Sent and Stored are the last stage, for the user and for the store.
	Sent   lane `json:"u,omitzero"`
	Stored lane `json:"t,omitzero"`
	// Anchors lead from offsets in Sent back to the original.
	Anchors []anchor `json:"a,omitempty"`
}

type lane struct {
	Offset int          `json:"o,omitzero"`
	Held   []byte       `json:"h,omitempty"`
	State  markup.State `json:"s,omitzero"`
}

// anchor says that offset In of the original became offset Out.
type anchor struct{ In, Out int }

// Received returns how many bytes the stream has taken in.
func (st *Stream) Received() int { return st.Offset + len(st.Held) }

// Holding returns how many bytes are held back.
func (st *Stream) Holding() int { return len(st.Held) + max(len(st.Sent.Held), len(st.Stored.Held)) }

// Piece scrubs the next piece of an output. The results' texts, joined, are what
// [Scrubber.Text] gives for the whole, and offsets count from the stream's start.
// A blocked piece has no text. With an outside recogniser, all is held back until the last piece.
func (s *Scrubber) Piece(st *Stream, piece string, last bool, scope Scope) Result {
	var r Result
	scope.Direction = ToUser
	if s.AsksOutside() && !last {
		// Any word could be part of a name, and the recogniser needs the words around it.
		st.Held = append(st.Held, piece...)
		return r
	}
	text := string(st.Held) + piece
	if st.Offset+st.Searched == 0 {
		st.Search.Pending = scope.Outside.in(text)
	}

	var leaked string
	if r.Revealed, leaked = s.guard.Check(scope.Revealed, text); leaked != "" {
		r.block(ProtectedText)
		r.Findings = []events.Finding{{Type: ProtectedText, Start: st.Offset, End: st.Offset + len(text), Rule: leaked}}
		r.Stored = sensitive.Mask(ProtectedText)
		end := st.Offset + len(text)
		*st = Stream{Offset: end, Anchors: []anchor{{In: end}}}
		return r
	}
	ready := len(text)
	if !last {
		ready = max(st.Searched, s.guard.Settled(wholeRunes(text)))
	}

	matches, settled := s.finder.Continue(&st.Search, text[:ready], last)
	st.Anchors = slices.Grow(st.Anchors, len(matches))
	written := st.Sent.Offset + len(st.Sent.Held)
	sent, stored := s.rewrite(text[:settled], matches, scope, &r, func(in, out int) {
		st.Anchors = append(st.Anchors, anchor{In: st.Offset + in, Out: written + out})
	})
	for i := range r.Findings {
		r.Findings[i].Start += st.Offset
		r.Findings[i].End += st.Offset
	}
	st.Offset, st.Held, st.Searched = st.Offset+settled, []byte(text[settled:]), ready-settled

	var removed []events.Finding
	whole := last && written == 0 && st.Stored.Offset+len(st.Stored.Held) == 0
	r.Text, removed = st.Sent.filter(&s.markup, sent, last)
	if r.Stored = r.Text; !whole || stored != sent {
		r.Stored, _ = st.Stored.filter(&s.markup, stored, last)
	}
	for _, f := range removed {
		f.Start, f.End = st.original(f.Start), st.original(f.End)
		r.Findings = append(r.Findings, f)
	}
	if len(removed) > 0 {
		slices.SortStableFunc(r.Findings, func(a, b events.Finding) int { return a.Start - b.Start })
	}
	st.Anchors = st.Anchors[max(0, st.anchorsUpTo(st.Sent.Offset)-1):]
	if r.Blocked {
		r.Text = ""
	}
	return r
}

// filter passes text through the markup stage. The findings' offsets are the lane's.
func (l *lane) filter(f *markup.Filter, text string, last bool) (string, []events.Finding) {
	text = string(l.Held) + text
	removals, settled := f.Continue(&l.State, text, last)
	out := splice{text: text[:settled]}
	var findings []events.Finding
	for _, m := range removals {
		out.replace(m.Start, m.End, m.With)
		if m.Type != "" {
			findings = append(findings, events.Finding{Type: m.Type, Start: l.Offset + m.Start, Rule: m.Rule})
		}
		if n := len(findings); n > 0 {
			findings[n-1].End = l.Offset + m.End
		}
	}
	l.Offset, l.Held = l.Offset+settled, []byte(text[settled:])
	return out.String(), findings
}

func (st *Stream) anchorsUpTo(out int) int {
	return sort.Search(len(st.Anchors), func(i int) bool { return st.Anchors[i].Out > out })
}

func (st *Stream) original(out int) int {
	n, in := st.anchorsUpTo(out), out
	if n > 0 {
		in += st.Anchors[n-1].In - st.Anchors[n-1].Out
	}
	if n < len(st.Anchors) {
		return min(in, st.Anchors[n].In)
	}
	return in
}

// wholeRunes drops a character that is cut off at the end.
func wholeRunes(text string) string {
	for i := len(text) - 1; i >= max(0, len(text)-utf8.UTFMax); i-- {
		if utf8.RuneStart(text[i]) {
			if !utf8.FullRuneInString(text[i:]) {
				return text[:i]
			}
			break
		}
	}
	return text
}
