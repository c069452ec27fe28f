// Package normal shows detectors a text as a model would read it, and maps what
// they find back to the bytes that were sent. It never changes those bytes, so
// emoji and scripts that need joiners come to no harm.
//
// [Fold] undoes disguised characters, rune by rune. [Layers] decodes what is
// encoded, [Hidden] locates what a browser would not show, and [Strings] and
// [Rewrite] visit the strings of a JSON value.
package normal

import (
	"sort"
	"strings"
)

// Span is a range of bytes; End is exclusive.
type Span struct{ Start, End int }

// View is a text made from another by local replacements.
type View struct {
	Text  string
	edits []edit
}

// edit says that Text[at:at+size] stands for source[from:from+was].
type edit struct{ at, size, from, was int32 }

// Origin maps Text[start:end] to the source. A character that is partly covered
// is covered whole; one that was dropped at either edge is left out.
func (v View) Origin(start, end int) (int, int) {
	if end <= start {
		from := v.source(start).Start
		return from, from
	}
	return v.source(start).Start, v.source(end - 1).End
}

// source returns the bytes that Text[i] came from.
func (v View) source(i int) Span {
	n := sort.Search(len(v.edits), func(k int) bool { return int(v.edits[k].at) > i })
	if n == 0 {
		return Span{i, i + 1}
	}
	e := v.edits[n-1]
	past, end := i-int(e.at+e.size), int(e.from+e.was)
	if past < 0 {
		return Span{int(e.from), end}
	}
	return Span{end + past, end + past + 1}
}

// editor builds a View from left to right, and copies nothing until it must.
type editor struct {
	source string
	done   int
	out    strings.Builder
	edits  []edit
}

func (e *editor) replace(start, end int, with string) {
	if e.out.Cap() == 0 {
		e.out.Grow(len(e.source))
		e.edits = make([]edit, 0, 8+len(e.source)/256)
	}
	e.out.WriteString(e.source[e.done:start])
	e.edits = append(e.edits, edit{int32(e.out.Len()), int32(len(with)), int32(start), int32(end - start)})
	e.out.WriteString(with)
	e.done = end
}

func (e *editor) view() View {
	if len(e.edits) == 0 {
		return View{Text: e.source}
	}
	e.out.WriteString(e.source[e.done:])
	return View{Text: e.out.String(), edits: e.edits}
}
