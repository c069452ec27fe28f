package sensitive

import (
	"strings"

	"github.com/interlock-guard/interlock/internal/normal"
)

// shortestRun is the length of the shortest encoded value: a%40b.co.
const shortestRun = 8

// encoded finds values in base64, hex, escapes and invisible text. It decodes each
// run of such bytes alone, so the result does not depend on where a stream is cut.
// It returns how far it got.
func (f *Finder) encoded(text string, last bool, found []Match) ([]Match, int) {
	for i := 0; i < len(text); {
		hint := nextHint(text, i)
		if hint == len(text) && last {
			break
		}
		// A run may go on over a line break.
		start := hint
		for start > i && (classes[text[start-1]]&runByte != 0 || text[start-1] == '\n' || text[start-1] == '\r') {
			start--
		}
		for i = start; i <= hint && i < len(text); {
			start = runeStart(text, i)
			end := runEnd(text, start)
			if !last && mayGoOn(text, start, end) {
				return found, start
			}
			if run := text[start:end]; mayBeEncoded(run) {
				found = f.decode(run, start, found)
			}
			i = end + 1
		}
	}
	return found, len(text)
}

// nextHint returns a place in the next run that may hold base64, hex or an escape, or the length of text.
func nextHint(text string, i int) int {
	// Sixteen digits cover three of these quarters in a row.
	var a, b class
	for ; i+8 <= len(text); i += 8 {
		block := text[i : i+8]
		c, d := common(block, 0), common(block, 4)
		if b&c&(a|d)&base64Byte != 0 && holdsDigits(text, i) {
			return i
		}
		if a, b = c, d; c&d&unescaped == 0 {
			if at := nextEscape(text, i, i+8); at < i+8 {
				return at
			}
		}
	}
	if a&b&base64Byte != 0 && i < len(text) && holdsDigits(text, i) {
		return i
	}
	return nextEscape(text, i, len(text))
}

// holdsDigits reports whether text[i] is one of enough digits of base64 in a row to be decoded.
func holdsDigits(text string, i int) bool {
	start, end := i, i
	for end < len(text) && end-i < normal.MinEncoded && classes[text[end]]&base64Byte != 0 {
		end++
	}
	for start > 0 && end-start < normal.MinEncoded && classes[text[start-1]]&base64Byte != 0 {
		start--
	}
	return end-start == normal.MinEncoded
}

// nextEscape returns the first place from i up to end at which an escape or an invisible character may start, or end.
func nextEscape(text string, i, end int) int {
	for ; i < end; i++ {
		c := text[i]
		if classes[c]&unescaped != 0 || i+1 == len(text) {
			continue
		}
		switch next := text[i+1]; {
		case c >= 0x80, c == '%' && classes[next]&hexDigit != 0, c == '&' && (next == '#' || classes[next]&letter != 0), c == '\\' && (next == 'x' || next == 'u'):
			return i
		}
	}
	return end
}

// mayBeEncoded spares the decoders most long names: base64 and hex are full of capitals and digits.
func mayBeEncoded(run string) bool {
	const fewest = 5
	if len(run) < normal.MinEncoded {
		return len(run) >= shortestRun && strings.Contains(run, "%")
	}
	marked := 0
	for i := 0; i < len(run) && marked < fewest; i++ {
		if c := run[i]; c == '%' || c == '&' || c == '\\' || c >= 0x80 {
			return true
		}
		marked += int(min(1, classes[run[i]]&(upper|digit)))
	}
	return marked == fewest
}

// wrapWidth is the shortest line of base64 that may go on in the next.
const wrapWidth = 60

func runEnd(text string, end int) int {
	for {
		line := end
		for end < len(text) && classes[text[end]]&runByte != 0 {
			end++
		}
		next := len(text) - len(strings.TrimPrefix(strings.TrimPrefix(text[end:], "\r"), "\n"))
		if end-line < wrapWidth || next == end || next == len(text) || classes[text[next]]&base64Body == 0 {
			return end
		}
		end = next
	}
}

// mayGoOn reports whether more text could make the run longer.
func mayGoOn(text string, start, end int) bool {
	rest := text[end:]
	return rest == "" || end-start >= wrapWidth && (rest == "\n" || rest == "\r" || rest == "\r\n")
}

// runeStart passes over the tail of a character that began before i.
func runeStart(text string, i int) int {
	for i < len(text) && text[i]&0xC0 == 0x80 {
		i++
	}
	return i
}

func (f *Finder) decode(run string, offset int, found []Match) []Match {
	for _, layer := range normal.Layers(run, normal.Fold(run)) {
		s := f.scanner(layer.Text)
		s.scan(true)
		for i := range f.patterns {
			s.found, _ = f.patterns[i].find(layer.Text, "", true, s.found)
		}
		for _, m := range s.found {
			if m.Type != standInType {
				start, end := layer.Origin(m.Start, m.End)
				found = append(found, Match{Type: m.Type, Rule: m.Rule + "+" + string(layer.Encoding), Start: offset + start, End: offset + end})
			}
		}
	}
	return found
}
