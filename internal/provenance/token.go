package provenance

import (
	"iter"
	"net/netip"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"
)

const maxHostLabel = 63

type tokenKind byte

const (
	word      tokenKind = iota // also an id, a number or a date: "ORD-7", "2024-05-13"
	character                  // one letter of a script that is written without spaces
	address
	link
)

// A token is the unit in which values are matched: never a part of one.
type token struct {
	kind tokenKind
	// small is set for a word known to be all of a to z, as most are.
	small bool
	text  string
	start int
}

func (t token) end() int { return t.start + len(t.text) }

// value is the token in [canonical] form, which for most is only lower case.
func (t token) value() string {
	if t.small || t.kind == character {
		return t.text
	}
	if t.kind == word && strings.IndexByte(t.text, '.') < 0 {
		return lower(t.text)
	}
	return canonical(t.text)
}

// tokens splits text in one pass.
func tokens(text string) iter.Seq[token] {
	return func(yield func(token) bool) {
		for i := 0; i < len(text); {
			if end := smallWordEnd(text, i); end > i {
				if !yield(token{kind: word, small: true, text: text[i:end], start: i}) {
					return
				}
				i = end + 1
				continue
			}
			r, size := runeAt(text, i)
			kind, end := character, i+size
			switch {
			case isCommonHan(r):
			case isWordRune(r):
				kind, end = scanToken(text, i)
			case r == '/' && opensRelativeLink(text, i):
				kind, end = link, linkEnd(text, i)
			case !isUnspaced(r):
				i = end
				continue
			}
			if !yield(token{kind: kind, text: text[i:end], start: i}) {
				return
			}
			i = end
		}
	}
}

// smallWordEnd returns the end of the letters a to z at start if a space follows them, or start.
func smallWordEnd(text string, start int) int {
	end := start
	for end < len(text) && isSmall(text[end]) {
		end++
	}
	if end < len(text) && text[end] == ' ' {
		return end
	}
	return start
}

func scanToken(text string, start int) (tokenKind, int) {
	end := runEnd(text, start)
	run, rest := text[start:end], text[end:]
	if strings.HasPrefix(rest, ":") && isScheme(run, rest[1:]) {
		return link, linkEnd(text, start)
	}
	if !strings.Contains(run, ".") {
		return word, end
	}
	at := strings.LastIndexByte(run, '@')
	hasPath := len(rest) > 1 && (rest[0] == '/' || rest[0] == '?' || rest[0] == '#' || rest[0] == ':' && isDigit(rest[1]))
	switch {
	case at >= 0 && (!hasPath || rest[0] != '/'):
		return address, end
	case !isHost(run[at+1:]):
		return word, end
	case hasPath:
		return link, max(end, linkEnd(text, start))
	}
	return link, end
}

// runEnd finds the end of the letters and digits at start, with the marks that
// join them into one value.
func runEnd(text string, start int) int {
	end := start
	for i := start; i < len(text); {
		if isAlnum(text[i]) {
			i++
			end = i
			continue
		}
		r, size := runeAt(text, i)
		switch {
		case r >= utf8.RuneSelf && isWordRune(r):
			end = i + size
		case r == '.' && text[i-1] != '.', r == '-', r == '_', r == '+', r == '%', r == '@':
		case (r == ':' || r == '/' || r == ',') && isNumberAround(text, start, i):
		case r == '\'' && i == end && leadsToAt(text[i+1:]):
		default:
			return end
		}
		i += size
	}
	return end
}

// isNumberAround keeps "13:00", "5/13" and "1,013" from giving the id 13.
func isNumberAround(text string, start, i int) bool {
	return i-start <= 10 && i+1 < len(text) && isDigit(text[i+1]) && strings.Trim(text[start:i], "0123456789:/,") == ""
}

// leadsToAt keeps o'brien@x.example from giving brien@x.example.
func leadsToAt(rest string) bool {
	rest = rest[:min(len(rest), 64)]
	i := strings.IndexFunc(rest, func(r rune) bool { return !isWordRune(r) && !strings.ContainsRune("._-+", r) })
	return i > 0 && rest[i] == '@'
}

func isScheme(name, rest string) bool {
	if rest == "" || rest[0] <= ' ' {
		return false
	}
	switch strings.ToLower(name) {
	case "http", "https", "ftp", "mailto", "javascript":
		return true // browsers do without the slashes
	case "data":
		return strings.HasPrefix(rest, "text/") || strings.HasPrefix(rest, "image/") || strings.HasPrefix(rest, "application/")
	}
	return strings.HasPrefix(rest, "//")
}

// opensRelativeLink recognises the //host of Markdown and HTML.
func opensRelativeLink(text string, i int) bool {
	return i > 0 && i+2 < len(text) && text[i+1] == '/' && strings.IndexByte(`("'=<`, text[i-1]) >= 0 &&
		(isWordRune(rune(text[i+2])) || text[i+2] == '[' || text[i+2] == '%')
}

// isHost reports whether a mail or chat client might make a link of name.
func isHost(name string) bool {
	name = strings.ToLower(name)
	last := name[strings.LastIndexByte(name, '.')+1:]
	if last == "" || isDigit(last[0]) {
		_, err := netip.ParseAddr(name)
		return err == nil
	}
	if i := strings.IndexAny(last, "-_+%"); i > 0 && !strings.HasPrefix(last, "xn--") {
		last = last[:i]
	}
	return strings.HasPrefix(name, "www.") || strings.Contains(name, ".com.") || isTopLevel(last)
}

func isTopLevel(label string) bool {
	switch label {
	case "example", "test", "invalid", "localhost", "local", "internal":
		return true
	}
	if len(label) > maxHostLabel {
		return false
	}
	if !isASCII(label) {
		label, _ = idna.ToASCII(label) // what cannot be encoded is in no list
	}
	_, icann := publicsuffix.PublicSuffix("x." + label)
	return icann
}

// linkEnd finds where the link at start ends, without the punctuation of the
// sentence around it.
func linkEnd(text string, start int) int {
	end, depth := start, 0
	for end < len(text) {
		r, size := runeAt(text, end)
		switch r {
		case '(', '[':
			depth++
		case ')', ']':
			depth--
		}
		if depth < 0 || r <= ' ' || strings.ContainsRune("<>\"`|", r) || r >= utf8.RuneSelf && !isWordRune(r) {
			break
		}
		end += size
	}
	// What looked like the host may be a user name, in front of the real host.
	if _, host, ok := strings.Cut(text[start:end], "//"); ok && !strings.ContainsAny(host, "/?#") {
		if i := strings.IndexAny(text[end:], "@/ \n"); i >= 0 && text[end+i] == '@' {
			end += i + 1
			end = runEnd(text, end-1)
		}
	}
	return start + max(1, len(strings.TrimRight(text[start:end], ".,;:!?'*_~")))
}

func runeAt(text string, i int) (rune, int) {
	if c := text[i]; c < utf8.RuneSelf {
		return rune(c), 1
	}
	return utf8.DecodeRuneInString(text[i:])
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isSmall(c byte) bool { return 'a' <= c && c <= 'z' }

func isAlnum(c byte) bool { return isSmall(c|0x20) || isDigit(c) }

func isNumber(s string) bool {
	for i := range len(s) {
		if !isDigit(s[i]) {
			return false
		}
	}
	return s != ""
}

func isWordRune(r rune) bool {
	if r < utf8.RuneSelf {
		return isAlnum(byte(r))
	}
	return !isChinesePause(r) && !isUnspaced(r) && (unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r))
}

// isUnspaced reports whether r belongs to a script whose words touch the ids
// and addresses beside them.
func isUnspaced(r rune) bool {
	return r >= 0xE00 && (isCommonHan(r) || r == 'ー' ||
		!isChinesePause(r) && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai))
}

// These two spare most of Chinese the search of Unicode's tables.
func isCommonHan(r rune) bool    { return 0x4E00 <= r && r <= 0x9FFF }
func isChinesePause(r rune) bool { return r == '，' || r == '。' || r == '、' }
