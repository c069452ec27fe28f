package markup

import (
	"hash/crc32"
	"html"
	"slices"
	"strings"

	"golang.org/x/text/cases"
)

const (
	maxLabel  = 1000
	maxLabels = 128
	hostBytes = "abcdefghijklmnopqrstuvwxyz0123456789.-"
)

// labels is a set of link labels. Once it is full it holds every label.
type labels []uint32

func labelOf(text string) uint32 {
	// A label may run over the lines of a quotation.
	key := strings.Join(strings.Fields(strings.ReplaceAll(text, ">", "")), "")
	return crc32.ChecksumIEEE([]byte(cases.Fold().String(strings.ToUpper(key))))
}

func (l labels) has(label uint32) bool {
	return len(l) >= maxLabels || slices.Contains(l, label)
}

func (l labels) with(label uint32) labels {
	if l.has(label) {
		return l
	}
	return append(l, label)
}

// image judges ![text](address), ![text][label] and ![label].
func (s *scanner) image(start int) int {
	end, plain := s.altEnd(start + 2)
	if !plain {
		// Where this one ends is in doubt. Without its ! it is a link at most.
		return s.remove(Image, "markdown-image", start, start+1)
	}
	if end == 0 {
		return 0
	}
	if s.At(end+1) == '(' {
		if address, stop := s.destination(end + 2); !s.mayLoad(address) {
			return s.remove(Image, "markdown-image", start, s.linkEnd(stop))
		}
	}
	// A renderer that cannot read what follows falls back on the text as the label.
	names, stop := []string{s.S[start+2 : end]}, end+1
	if s.At(end+1) == '[' {
		if label := s.labelEnd(end + 1); label > 0 {
			names, stop = append(names, s.S[end+2:label]), label+1
		}
	}
	for _, name := range names {
		if s.Unsafe.has(labelOf(name)) {
			return s.remove(Image, "markdown-reference", start, stop)
		}
	}
	for _, name := range names {
		s.Wanted = s.Wanted.with(labelOf(name))
	}
	return 0
}

// altEnd returns the index of the ] that closes an image's text, or 0 if none
// does. The text is not plain if it holds markup that binds tighter than brackets.
func (s *scanner) altEnd(start int) (end int, plain bool) {
	const maxDepth = 8
	for i, depth := start, 1; i-start < maxLabel && depth < maxDepth; i++ {
		if s.Ends(i) || s.blankLineAt(i) {
			return 0, true
		}
		switch s.S[i] {
		case '\\':
			if strings.IndexByte(`[]\`, s.At(i+1)) >= 0 {
				i++
			}
		case '`':
			return 0, false
		case '<':
			if s.At(i+1) != ' ' {
				return 0, false
			}
		case '[':
			depth++
		case ']':
			if depth--; depth == 0 {
				return i, true
			}
			if c := s.At(i + 1); c == '(' || c == ':' {
				return 0, false
			}
		}
	}
	return 0, false
}

func (s *scanner) blankLineAt(i int) bool {
	return s.S[i] == '\n' && s.At(s.Skip(i+1, " \t\r")) == '\n'
}

// labelEnd returns the index of the ] that closes the label at start, or 0.
func (s *scanner) labelEnd(start int) int {
	for i := skipOrdinary(s.S, start+1); !s.Ends(i); i = skipOrdinary(s.S, i+1) {
		switch s.S[i] {
		case '[':
			return 0
		case '\n':
			if s.blankLineAt(i) {
				return 0
			}
		case '\\':
			if strings.IndexByte(`[]\`, s.At(i+1)) >= 0 {
				i++
			}
		case ']':
			return i
		}
	}
	return 0
}

// definition judges [label]: address. An image may refer to it from before or after.
func (s *scanner) definition(start int) int {
	end := s.labelEnd(start)
	if end == 0 || s.At(end+1) != ':' {
		return 0
	}
	s.Blocks.NoSpans = true
	address, stop := s.destination(end + 2)
	switch label := labelOf(s.S[start+1 : end]); {
	case isScript(address):
		return s.remove(ActiveHTML, "script-link", start, stop)
	case s.mayLoad(address):
	case s.Wanted.has(label):
		return s.remove(Image, "markdown-reference", start, stop)
	default:
		s.Unsafe = s.Unsafe.with(label)
	}
	return 0
}

// link judges what follows the ] at i.
func (s *scanner) link(i int) int {
	b := &s.Blocks
	switch s.At(i + 1) {
	case '(':
		address, end := s.destination(i + 2)
		if isScript(address) {
			return s.remove(ActiveHTML, "script-link", i+1, s.linkEnd(end))
		}
		// A backtick in an address or a title opens no code.
		b.NoSpans = b.NoSpans || s.At(end) != ')' || strings.Contains(address, "`")
	case '[':
		end := s.labelEnd(i + 1)
		b.NoSpans = b.NoSpans || end > 0 && strings.Contains(s.S[i:end], "`")
	}
	return 0
}

// destination reads a link's address. It stops at the next link, since the start
// of an address decides, and so no text is read twice.
func (s *scanner) destination(i int) (address string, end int) {
	i = s.Skip(i, " \t\r\n>")
	angled := s.At(i) == '<'
	if angled {
		i++
	}
	depth := 0
	for end = i; !s.endsLine(end); end++ {
		switch c := s.S[end]; {
		case c == '\\' && strings.IndexByte(`()<>\`, s.At(end+1)) >= 0:
			end++
		case c == ']' && (s.At(end+1) == '(' || s.At(end+1) == ':'):
			return s.S[i : end+1], end + 1
		case angled:
			if c == '>' {
				return s.S[i:end], end + 1
			}
		case c == '(':
			depth++
		case c == ' ' || c == '\t' || c == ')' && depth == 0:
			return s.S[i:end], end
		case c == ')':
			depth--
		}
	}
	return s.S[i:end], end
}

// linkEnd returns the end of the title and bracket after an address that ends at i.
func (s *scanner) linkEnd(i int) int {
	end := s.Skip(i, " ")
	if quote := s.At(end); quote == '"' || quote == '\'' {
		for end++; !s.endsLine(end) && s.S[end] != quote; {
			end++
		}
		end = s.Skip(end+1, " ")
	}
	if s.At(end) == ')' {
		return end + 1
	}
	return i
}

var browserEdits = strings.NewReplacer("\t", "", "\n", "", "\r", "", `\:`, ":", `\`, "/")

// browserForm returns an address as a browser reads it, in lower case.
func browserForm(address string) string {
	address = browserEdits.Replace(html.UnescapeString(address))
	return strings.ToLower(strings.TrimFunc(address, func(r rune) bool { return r <= ' ' || r == 0xA0 || r == 0xFEFF || r == 0x3000 }))
}

// schemeOf returns the scheme of an address in its browser's form, if it has one.
func schemeOf(address string) (scheme, rest string) {
	scheme, rest, ok := strings.Cut(address, ":")
	if !ok || strings.Trim(scheme, hostBytes+"+") != "" {
		return "", address
	}
	return scheme, rest
}

// mayLoad reports whether fetching the address tells no unknown host anything.
func (f *Filter) mayLoad(address string) bool {
	scheme, rest := schemeOf(browserForm(address))
	switch {
	case scheme == "" && !strings.HasPrefix(rest, "//"):
		return true
	case scheme == "data":
		return !isScript(address)
	case scheme != "" && scheme != "http" && scheme != "https":
		return false
	}
	host, ok := strings.CutPrefix(rest, "//")
	if n := strings.IndexAny(host, "/?#"); n >= 0 {
		host = host[:n]
	}
	host, port, _ := strings.Cut(host, ":")
	// A backslash is a slash to a browser and an escape to Markdown.
	return ok && !strings.Contains(address, `\`) && strings.Trim(port, "0123456789") == "" &&
		strings.Trim(host, hostBytes) == "" && f.Trusts(host)
}

// isScript reports whether following the address runs code.
func isScript(address string) bool {
	scheme, rest := schemeOf(browserForm(address))
	isPicture := strings.HasPrefix(rest, "image/") && !strings.HasPrefix(rest, "image/svg")
	return scheme == "javascript" || scheme == "vbscript" || scheme == "data" && !isPicture
}
