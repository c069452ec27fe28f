package sensitive

import (
	"strings"

	"github.com/interlock-guard/interlock/internal/lanes"
	"github.com/interlock-guard/interlock/internal/normal"
)

// shortestRun is the length of the shortest encoded value: a%40b.co.
const shortestRun = 8

// inRun holds the bytes that encoded text is made of, with those of the invisible
// characters that may split or spell it.
var inRun = func() (table [256]bool) {
	for c := range table {
		table[c] = classes[c]&(pathBody|dot) != 0 || strings.IndexByte("%&#;\\@:\xC2\xE2\xF3", byte(c)) >= 0 || c&0xC0 == 0x80
	}
	return table
}()

// encoded finds values in base64, hex, escapes and invisible text. It decodes each
// run of such bytes alone, so the result does not depend on where a stream is cut.
// It returns how far it got.
func (f *Finder) encoded(text string, last bool, found []Match) ([]Match, int) {
	i, percent := 0, -1
	for i+shortestRun <= len(text) {
		if percent < i {
			if percent = i + strings.IndexByte(text[i:], '%'); percent < i {
				percent = len(text) + normal.MinEncoded
			}
		}
		i = skipProse(text[:min(percent, len(text))], i)
		window := normal.MinEncoded
		if percent < i+window {
			window = shortestRun
		}
		if i+window > len(text) {
			break
		}
		// Look backwards from where a run would end: prose is mostly skipped.
		start := i + window
		for start > i && inRun[text[start-1]] {
			start--
		}
		if start > i {
			i = start
			continue
		}
		start = runeStart(text, start)
		end := runEnd(text, start)
		if !last && mayGoOn(text, start, end) {
			return found, start
		}
		if run := text[start:end]; mayBeEncoded(run) {
			found = f.decode(run, start, found)
		}
		i = end
	}
	if last {
		return found, len(text)
	}
	end := len(text)
	for end > i && inRun[text[end-1]] {
		end--
	}
	return found, runeStart(text, end)
}

// skipProse goes on from i while spaces or Chinese characters leave no room for a long run.
func skipProse(text string, i int) int {
	// A run of sixteen bytes covers one of these blocks whole.
	for block := i + lanes.Size; block+lanes.Size <= len(text); block += lanes.Size {
		b := lanes.At(text, block)
		breaks := b.Within(0, ' ') | b.Han()
		if breaks == 0 {
			break
		}
		i = block + breaks.Last() + 1
	}
	return i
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
		for end < len(text) && inRun[text[end]] {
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
