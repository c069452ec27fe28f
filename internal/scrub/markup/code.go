package markup

import "strings"

// blocks is where the text stands in Markdown's structure.
type blocks struct {
	// Begun says that something other than space was written.
	Begun   bool `json:"g,omitzero"`
	MidLine bool `json:"m,omitzero"`
	// CodeLine says that the rest of the line is code.
	CodeLine bool `json:"c,omitzero"`
	// Paragraph says that the last line was text, which this one may continue.
	Paragraph bool  `json:"p,omitzero"`
	Fence     fence `json:"f,omitzero"`
	// InList says that a list may be open. Item is the column of its last item's text, or 0 if that is in doubt.
	InList bool `json:"l,omitzero"`
	Item   int  `json:"i,omitzero"`
	// HTML says that a block of HTML may be open until the next blank line, and Raw for good.
	HTML bool `json:"h,omitzero"`
	Raw  bool `json:"r,omitzero"`
	// InURL says that the word is a bare link, which may swallow a backtick.
	InURL bool `json:"w,omitzero"`
	// NoSpans says that backticks cannot be paired with certainty in this paragraph.
	NoSpans bool `json:"s,omitzero"`
	// Unsure says that nothing more counts as code, since a fence could be read in two ways.
	Unsure bool `json:"u,omitzero"`
}

type fence struct {
	Mark   byte `json:"m"`
	Size   int  `json:"s"`
	Column int  `json:"c"`
}

// codeIndent is the indentation from which a line is no longer a fence or an item.
const codeIndent = 4

func (b *blocks) doubt()       { b.Unsure, b.CodeLine, b.Fence = true, false, fence{} }
func (b *blocks) inHTML() bool { return b.HTML || b.Raw }

// indent passes over space and returns the column that it leads to.
func (s *scanner) indent(i, column int) (int, int) {
	for ; ; i++ {
		switch s.At(i) {
		case ' ':
			column++
		case '\t':
			column += codeIndent - column%codeIndent
		default:
			return i, column
		}
	}
}

func (s *scanner) endsLine(i int) bool { return s.Ends(i) || s.S[i] == '\n' || s.S[i] == '\r' }

// lineStart reads the indentation and marks that say what a line is.
func (s *scanner) lineStart(start int) int {
	b := &s.Blocks
	i, column := s.indent(start, 0)
	if !b.Begun && s.At(i) == '<' {
		if next := s.openReasoning(start, i); next > 0 {
			s.removals[len(s.removals)-1].With = "" // nothing stands before it
			return next
		}
	}
	b.MidLine = true
	if s.endsLine(i) {
		b.Paragraph, b.HTML, b.NoSpans = false, false, false
		return i
	}
	if b.Fence.Mark != 0 && s.inFence(i, column) {
		return i
	}
	if column >= codeIndent && b.Begun && !b.Paragraph && !b.InList && !b.Unsure && !b.inHTML() {
		b.CodeLine = true
		return i
	}
	startsBlock := column < codeIndent || b.Item > 0 && column >= b.Item && column < b.Item+codeIndent
	sibling := b.InList && column < b.Item
	if sibling {
		b.Item = 0
	}
	text, textColumn, quoted := s.containers(i, column, startsBlock, sibling)
	if text == i && column == 0 && !b.Paragraph {
		b.InList = false
	}
	b.Begun, b.Paragraph = true, true

	if size, isFence := s.fenceAt(text); isFence && !quoted {
		if !startsBlock || b.inHTML() || b.Unsure || size == 0 || text > i && b.Item == 0 {
			b.doubt()
			return text
		}
		b.Fence, b.CodeLine, b.InList = fence{s.S[text], size, textColumn}, true, b.InList && textColumn > 0
	} else if s.At(text) == '<' {
		s.noteHTMLBlock(text)
	}
	return text
}

// containers passes over the marks of list items and quotations.
func (s *scanner) containers(i, column int, startsBlock, sibling bool) (text, textColumn int, quoted bool) {
	b := &s.Blocks
	for first := true; ; first = false {
		end := s.markerEnd(i)
		if end == i {
			return i, column, quoted
		}
		next, nextColumn := s.indent(end, column+end-i)
		if s.S[i] == '>' {
			quoted = true
		} else if !quoted {
			// Only a bullet or a 1 interrupts a paragraph.
			interrupts := !b.Paragraph || sibling || end-i == 1 || s.S[i:end-1] == "1"
			b.InList, b.Item = true, 0
			if first && startsBlock && interrupts && nextColumn-(column+end-i) <= codeIndent && !s.endsLine(next) && s.markerEnd(next) == next && !b.inHTML() {
				b.Item, b.NoSpans = nextColumn, false
			}
		}
		i, column = next, nextColumn
	}
}

// markerEnd returns the end of a mark such as "-", "12." or ">" at i, or i.
func (s *scanner) markerEnd(i int) int {
	const maxDigits = 9
	if isLetter(s.At(i)) {
		return i
	}
	end := i
	for end-i < maxDigits && s.At(end) >= '0' && s.At(end) <= '9' {
		end++
	}
	marks := "-+*"
	switch {
	case end > i:
		marks = ".)"
	case s.At(i) == '>':
		return i + 1
	case s.Has(i, "[^"), s.Has(i, ": "):
		s.Blocks.InList, s.Blocks.Item = true, 0 // footnotes and definitions indent what they hold
	}
	if strings.IndexByte(marks, s.At(end)) >= 0 && (s.endsLine(end+1) || s.S[end+1] == ' ' || s.S[end+1] == '\t') {
		return end + 1
	}
	return i
}

// fenceAt returns the size of the opening fence at i. It is 0 for one that more
// than a language's name follows, which not all renderers accept.
func (s *scanner) fenceAt(i int) (size int, isFence bool) {
	if !s.Has(i, "```") && !s.Has(i, "~~~") {
		return 0, false
	}
	marks := s.Skip(i, s.S[i:i+1])
	for end := marks; !s.Ends(end) && s.S[end] != '\n'; end++ {
		if c := s.S[end]; c == '`' || c == '~' || c == '\r' && s.At(end+1) != '\n' {
			return 0, true
		}
	}
	return marks - i, true
}

// inFence reports whether the line, whose text starts at i, still belongs to the fenced code.
func (s *scanner) inFence(i, column int) bool {
	b := &s.Blocks
	marks := s.Skip(i, string(b.Fence.Mark))
	closes := marks-i >= b.Fence.Size && s.endsLine(s.Skip(marks, " \t"))
	if b.InList {
		// The item that holds the fence starts up to three columns left of it.
		if column < b.Fence.Column || closes && column > b.Fence.Column && column < b.Fence.Column+codeIndent {
			b.doubt()
			return false
		}
		closes = closes && column == b.Fence.Column
	} else {
		closes = closes && column < codeIndent
	}
	if b.CodeLine = true; closes {
		b.Fence, b.Paragraph, b.NoSpans = fence{}, false, false
	}
	return true
}

// noteHTMLBlock notes that Markdown may stop at the < that starts a line.
func (s *scanner) noteHTMLBlock(i int) {
	b := &s.Blocks
	c := s.At(i + 1)
	b.HTML = b.HTML || isLetter(c) || c == '/' || c == '!'
	if s.Has(i, "<!--") {
		for end := i; !s.endsLine(end); end++ {
			if s.Has(end, "-->") {
				return
			}
		}
	}
	b.Raw = b.Raw || c == '!' || c == '?' || s.HasFold(i, "<pre") || s.HasFold(i, "<textarea")
}

// codeSpan passes over `code` within one line.
func (s *scanner) codeSpan(i int) int {
	b := &s.Blocks
	open := s.Skip(i, "`")
	if !b.NoSpans && !b.Unsure && !b.InURL && !b.inHTML() {
		// In a table, a bar ends the cell even inside code.
		for end := open; !s.endsLine(end) && (s.S[end] != '|' || s.S[end-1] == '\\' && s.S[end-2] != '\\'); {
			closing := s.Skip(end, "`")
			if closing-end == open-i {
				return closing
			}
			end = max(closing, end+1)
		}
	}
	b.NoSpans = true
	return open
}

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }
