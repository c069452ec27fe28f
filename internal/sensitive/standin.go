package sensitive

import (
	"slices"
	"strconv"
	"strings"
)

const (
	// standInType marks what an earlier redaction wrote. It is never reported.
	standInType = ""
	maxStandIn  = 64
	// MaxNumber is the highest number of a reversible pseudonym. Like a keyed
	// one's letters, it leaves no room to pass a real value off as a stand-in.
	MaxNumber    = 9999
	digestLength = 10
)

// Mask returns the stand-in that shows only a value's type.
func Mask(kind string) string { return "[" + kind + "]" }

// Numbered returns the stand-in for a session's nth value of a type.
func Numbered(kind string, n int) string { return Mask(kind + "_" + strconv.Itoa(n)) }

// Keyed returns the stand-in for a value with a digest of 5 bytes or more.
func Keyed(kind string, digest []byte) string {
	letters := make([]byte, 0, digestLength)
	for _, b := range digest[:digestLength/2] {
		letters = append(letters, 'a'+b>>4, 'a'+b&15)
	}
	return Mask(kind + "_" + string(letters))
}

// isStandIn judges the text between two brackets.
func (f *Finder) isStandIn(text string) bool {
	if slices.Contains(f.types, text) {
		return true
	}
	cut := strings.LastIndexByte(text, '_')
	tail := text[cut+1:]
	return cut > 0 && (len(tail) <= 4 && only(tail, digit) || len(tail) == digestLength && only(tail, lower)) && slices.Contains(f.types, text[:cut])
}

// holdsStandIn reports whether a value was judged before: it has a stand-in, and
// no word goes on from there, as one would if the stand-in were a disguise.
func (f *Finder) holdsStandIn(value string) bool {
	for {
		_, rest, ok := strings.Cut(value, "[")
		if !ok {
			return false
		}
		if n := strings.IndexByte(rest[:min(len(rest), maxStandIn)], ']'); n > 0 && f.isStandIn(rest[:n]) {
			return n+1 == len(rest) || classes[rest[n+1]]&alnum == 0
		}
		value = rest
	}
}
