package markup

import (
	"html"
	"slices"
	"strings"
)

var (
	// alwaysActive elements are removed with their content.
	alwaysActive = []string{"script", "style", "iframe", "frameset", "applet"}
	// activeWithValues are harmless when bare, as in List<Object>.
	activeWithValues = []string{"object", "embed", "frame", "link", "meta", "base", "form", "portal", "animate", "set"}
	// loading attributes make the browser fetch their value.
	loading = []string{"src", "srcset", "poster", "background", "ping", "lowsrc", "dynsrc", "imagesrcset"}
	// notHandlers start like onclick.
	notHandlers = []string{"on", "one", "once", "only", "online", "onboarding", "ongoing", "onsite"}
)

const space = " \t\r\n\f"

// angle judges what starts with the < at i.
func (s *scanner) angle(i int) int {
	b := &s.Blocks
	if next := s.openReasoning(i, i); next > 0 {
		return next
	}
	name := i + 1
	for !s.Ends(name) && strings.IndexByte(space+"/><", s.S[name]) < 0 {
		name++
	}
	element := strings.ToLower(s.S[i+1 : name])
	// Comments and links in angle brackets hide backticks from Markdown.
	b.NoSpans = b.NoSpans || strings.ContainsAny(element, "`!?:@")
	if !isLetter(s.At(i + 1)) {
		return 0
	}
	if isScript(element) {
		for !s.endsLine(name) && s.S[name-1] != '>' {
			name++
		}
		return s.remove(ActiveHTML, "script-link", i, name)
	}
	t := s.readTag(element, name)
	switch {
	case slices.Contains(alwaysActive, element):
		return s.remove(ActiveHTML, "element", i, s.elementEnd(element, t.end))
	case t.kind != "":
		return s.remove(t.kind, t.rule, i, t.end)
	case t.doubtful || b.inHTML() && strings.ContainsAny(element, "[]"):
		return s.remove(ActiveHTML, "malformed-tag", i, name)
	}
	b.NoSpans = b.NoSpans || strings.Contains(s.S[i:t.end], "`")
	return 0
}

// tag is what reading a tag found.
type tag struct {
	end        int
	kind, rule string
	// doubtful says that the tag is left open, or holds markup whose removal would change it.
	doubtful bool
}

// readTag reads attributes from i as a browser does. They are judged whatever
// the element, since a tag that is left open hands them to the one before.
func (s *scanner) readTag(element string, i int) (t tag) {
	for {
		for !s.interrupts(i) && strings.IndexByte(space+"/", s.S[i]) >= 0 {
			i++
		}
		if s.interrupts(i) {
			// In Markdown's own text, that was no tag.
			t.end, t.doubtful = i, t.doubtful || s.Blocks.inHTML()
			return t
		}
		if s.S[i] == '>' {
			t.end = i + 1
			return t
		}
		nameEnd := s.until(i+1, space+"/>=")
		name := strings.ToLower(s.S[i:nameEnd])
		if i = s.skipSpace(nameEnd); s.At(i) != '=' {
			continue
		}
		start := s.skipSpace(i + 1)
		quote := s.At(start)
		if quote == '"' || quote == '\'' {
			start++
			i = s.until(start, string(quote))
		} else {
			quote, i = 0, s.until(start, space+">")
		}
		if t.kind == "" {
			t.kind, t.rule = s.judge(element, name, s.S[start:i])
		}
		if quote != 0 && s.At(i) == quote {
			i++
		} else if quote != 0 {
			t.doubtful = true
		}
	}
}

// interrupts reports whether a tag cannot go on at i: the text or paragraph ends, or other markup starts.
func (s *scanner) interrupts(i int) bool {
	if s.Ends(i) {
		return true
	}
	switch s.S[i] {
	case '<':
		return isLetter(s.At(i + 1))
	case '!':
		return s.At(i+1) == '['
	case ']':
		return s.At(i+1) == '(' || s.At(i+1) == ':'
	}
	return s.blankLineAt(i)
}

func (s *scanner) until(i int, set string) int {
	for !s.interrupts(i) && strings.IndexByte(set, s.S[i]) < 0 {
		i++
	}
	return i
}

func (s *scanner) skipSpace(i int) int {
	for !s.interrupts(i) && strings.IndexByte(space, s.S[i]) >= 0 {
		i++
	}
	return i
}

// judge returns the type and rule of the removal that an attribute calls for, if any.
func (s *scanner) judge(element, name, value string) (kind, rule string) {
	isLink := name == "href" || name == "xlink:href"
	switch {
	case slices.Contains(activeWithValues, element):
		return ActiveHTML, "element"
	case strings.HasPrefix(name, "on") && !slices.Contains(notHandlers, name), name == "srcdoc", name == "formaction":
		return ActiveHTML, "handler"
	case slices.Contains(loading, name), isLink && element != "a" && element != "area":
		addresses := []string{value}
		if name != "src" && !isLink {
			addresses = append(addresses, strings.Fields(strings.ReplaceAll(html.UnescapeString(value), ",", " "))...)
		}
		if slices.ContainsFunc(addresses, func(a string) bool { return !s.mayLoad(a) }) {
			return Image, "html-source"
		}
	case isLink && isScript(value):
		return ActiveHTML, "script-link"
	}
	css := strings.ReplaceAll(strings.ToLower(html.UnescapeString(value)), "url(#", "")
	if strings.Contains(css, "url(") || name == "style" && (strings.ContainsAny(css, `\@`) || strings.Contains(css, "image-set(") || strings.Contains(css, "expression(")) {
		return Image, "html-style"
	}
	return "", ""
}

// elementEnd returns the end of the element's closing tag, or i if it has none.
func (s *scanner) elementEnd(element string, i int) int {
	closing := "</" + element
	for end := i; !s.unclosed[element] && !s.Ends(end); end++ {
		if s.S[end] == '<' && s.HasFold(end, closing) {
			if stop := s.Skip(end+len(closing), space); s.At(stop) == '>' {
				return stop + 1
			}
		}
	}
	if s.unclosed == nil {
		s.unclosed = map[string]bool{}
	}
	s.unclosed[element] = true
	return i
}
