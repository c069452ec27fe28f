package normal

import (
	"encoding/base64"
	"encoding/hex"
	"strings"
	"unicode/utf8"
)

// MinEncoded is the length of the shortest base64 or hex run that is decoded.
const MinEncoded = 16

// wrapWidth is the shortest line of base64 that is taken to go on in the next.
const wrapWidth = 60

var isBase64 = byteSet("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/-_")

func byteSet(members string) (set [256]bool) {
	for _, c := range []byte(members) {
		set[c] = true
	}
	return set
}

// binaryRuns reports the runs of base64 and hex that decode to text.
func binaryRuns(s string, found func(Encoding, int, View)) {
	buf := make([]byte, 0, 128)
	for i := 0; i+MinEncoded <= len(s); {
		// Look backwards from where a run would end: prose is mostly skipped.
		start := i + MinEncoded
		for start > i && isBase64[s[start-1]] {
			start--
		}
		if start > i {
			i = start
			continue
		}
		end := runEnd(s, start)
		run := s[start:end]
		for end < len(s) && s[end] == '=' && end-start < len(run)+2 {
			end++
		}
		i = end
		var err error
		if buf, err = hex.AppendDecode(buf[:0], []byte(strings.TrimPrefix(run, "0x"))); err == nil && readable(buf) {
			found(Hex, start, whole(buf, end-start))
			continue
		}
		alphabet := base64.RawStdEncoding
		if strings.Contains(run, "-") || strings.Contains(run, "_") {
			alphabet = base64.RawURLEncoding
		}
		// A stray last character spoils nothing before it.
		if buf, _ = alphabet.AppendDecode(buf[:0], []byte(run)); readable(buf) {
			found(Base64, start, whole(buf, end-start))
		}
	}
}

// runEnd returns the end of the run at start, across the line breaks of wrapped base64.
func runEnd(s string, start int) int {
	for {
		end := start
		for end < len(s) && isBase64[s[end]] {
			end++
		}
		next := len(s) - len(strings.TrimPrefix(strings.TrimPrefix(s[end:], "\r"), "\n"))
		if n := end - start; n < wrapWidth || n%4 != 0 || next == end || next == len(s) || !isBase64[s[next]] {
			return end
		}
		start = next
	}
}

// readable reports whether b is text, but for a few stray bytes.
func readable(b []byte) bool {
	spare := len(b) / 24
	for i := 0; i < len(b) && spare >= 0; {
		r, size := utf8.DecodeRune(b[i:])
		if r == utf8.RuneError || r == 0x7F || r < ' ' && r != '\n' && r != '\r' && r != '\t' {
			spare--
		}
		i += size
	}
	return spare >= 0 && len(b) >= MinEncoded/2
}

// invisibleRuns reports text that is spelled in tag characters, or a byte to a
// variation selector. The tags of a flag emoji and lone selectors are not text.
func invisibleRuns(s string, found func(int, View)) {
	const (
		lead      = "\xF3\xA0" // of every tag and most selectors
		blackFlag = "\U0001F3F4"
		maxFlag   = 6
		minText   = 4
		maxGap    = 8 // visible bytes between two hidden characters of one text
	)
	for i := 0; ; {
		n := strings.Index(s[i:], lead)
		if n < 0 {
			return
		}
		start := i + n
		end := start + len(lead)
		var text []byte
		for i = start; i < len(s) && i-end <= maxGap; {
			r, size := utf8.DecodeRuneInString(s[i:])
			i += size
			switch {
			case r >= 0xE0020 && r < 0xE007F:
				text, end = append(text, byte(r-0xE0000)), i
			case r >= 0xE0100 && r <= 0xE01EF:
				text, end = append(text, byte(r-0xE0100+16)), i
			case r == 0xE007F:
				end = i
				if len(text) <= maxFlag && strings.HasSuffix(s[:start], blackFlag) {
					text, i = nil, len(s)
				}
			}
		}
		i = end
		if len(text) >= minText && utf8.Valid(text) {
			found(start, whole(text, end-start))
		}
	}
}
