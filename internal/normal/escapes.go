package normal

import (
	"html"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// escapeReach is how much plain text on each side of an escape joins its layer,
// so that a word or sentence with one escaped letter is read whole.
const escapeReach = 128

// escapedRuns reports the stretches of s that hold escapes, decoded.
func escapedRuns(s string, found func(Encoding, int, View)) {
	var (
		e           editor
		start, last int
		open        bool
	)
	flush := func() {
		end := min(len(s), last+escapeReach)
		for limit := min(len(s), end+escapeReach); end < limit && s[end] > ' '; {
			end++
		}
		e.source = s[start:end]
		found(Escaped, start, e.view())
	}
	const marks = `%&\`
	next := [len(marks)]int{-1, -1, -1}
	for i := 0; ; {
		at := len(s)
		for k := range next {
			if next[k] < i {
				next[k] = len(s)
				if n := strings.IndexByte(s[i:], marks[k]); n >= 0 {
					next[k] = i + n
				}
			}
			at = min(at, next[k])
		}
		if at == len(s) {
			break
		}
		to, size := unescape(s[at:])
		i = at + max(size, 1)
		if size == 0 {
			continue
		}
		if open && at-last > 4*escapeReach {
			flush()
			open = false
		}
		if !open {
			start = max(0, at-escapeReach)
			for limit := max(0, start-escapeReach); start > limit && s[start-1] > ' '; {
				start--
			}
			e, open = editor{source: s[start:]}, true
			e.out.Grow(4 * escapeReach)
		}
		e.replace(at-start, i-start, to)
		last = i
	}
	if open {
		flush()
	}
}

// unescape decodes the escape that s starts with. The size is 0 if there is none.
func unescape(s string) (to string, size int) {
	const longestReference = 12
	switch {
	case s[0] == '%':
		if b, ok := hexAt(s, 1, 2); ok {
			return string([]byte{byte(b)}), 3
		}
	case s[0] == '&':
		size = strings.IndexByte(s[:min(len(s), longestReference)], ';') + 1
		if to = html.UnescapeString(s[:size]); size > 0 && utf8.RuneCountInString(to) == 1 {
			return to, size
		}
	case strings.HasPrefix(s, `\x`):
		if b, ok := hexAt(s, 2, 2); ok {
			return string([]byte{byte(b)}), 4
		}
	case strings.HasPrefix(s, `\u`):
		r, ok := hexAt(s, 2, 4)
		if low, paired := hexAt(s, 8, 4); ok && paired && utf16.IsSurrogate(r) && s[6:8] == `\u` {
			return string(utf16.DecodeRune(r, low)), 12
		} else if ok {
			return string(r), 6
		}
	}
	return "", 0
}

var isHex = byteSet("0123456789abcdefABCDEF")

func hexAt(s string, at, digits int) (rune, bool) {
	if len(s) < at+digits || !isHex[s[at]] || !isHex[s[at+1]] {
		return 0, false
	}
	n, err := strconv.ParseUint(s[at:at+digits], 16, 16)
	return rune(n), err == nil
}
