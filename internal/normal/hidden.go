package normal

import (
	"regexp"
	"strings"
)

// hidingAttribute matches the attributes that keep an element's text from a reader.
var hidingAttribute = regexp.MustCompile(`\shidden(\s|=|$)|aria-hidden\s*=\s*.?true|display\s*:\s*none|` +
	`visibility\s*:\s*hidden|(opacity|font-size|height|width)\s*:\s*0(\.0+)?(px|pt|em|%)?\s*([;"'!]|$)|font-size\s*:\s*1p[xt]|` +
	`[^-]color\s*[:=]\s*["']?(white|transparent|#fff(fff)?\b)|(left|top|text-indent)\s*:\s*-\d{3}`)

// hides spares most tags the slow pattern.
func hides(attributes string) bool {
	a := strings.ToLower(attributes)
	return (strings.Contains(a, "style") || strings.Contains(a, "hidden") || strings.Contains(a, "color")) && hidingAttribute.MatchString(a)
}

// Hidden returns, in order, the parts of s that a browser would not show: HTML
// comments and hidden elements, with their markup. One left open runs to the end.
func Hidden(s string) []Span {
	var spans []Span
	for i := 0; ; {
		n := strings.IndexByte(s[i:], '<')
		if n < 0 {
			return spans
		}
		start := i + n
		if strings.HasPrefix(s[start:], "<!--") {
			i = after(s, start+len("<!--"), "-->")
			spans = append(spans, Span{start, i})
			continue
		}
		n = strings.IndexAny(s[start+1:], "<>")
		if n < 0 {
			return spans
		}
		i = start + 1 + n
		tag := s[start+1 : i]
		if space := strings.IndexAny(tag, " \t\r\n"); s[i] == '>' && space > 0 && hides(tag[space:]) {
			i = elementEnd(s, i+1, tag[:space])
			spans = append(spans, Span{start, i})
		}
	}
}

func after(s string, from int, mark string) int {
	if n := strings.Index(s[from:], mark); n >= 0 {
		return from + n + len(mark)
	}
	return len(s)
}

// elementEnd returns the end of the element whose content starts at i.
func elementEnd(s string, i int, name string) int {
	switch strings.ToLower(name) {
	case "img", "input", "br", "hr", "meta", "link":
		return i
	}
	for depth := 1; i < len(s); {
		i = after(s, i, "<")
		rest, closing := strings.CutPrefix(s[i:], "/")
		if len(rest) <= len(name) || isBase64[rest[len(name)]] || !strings.EqualFold(rest[:len(name)], name) {
			continue
		}
		if !closing {
			depth++
		} else if depth--; depth == 0 {
			return after(s, i, ">")
		}
	}
	return len(s)
}
