package normal

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/interlock-guard/interlock/internal/lanes"
)

// Fold replaces each rune of s as [FoldRune] does. It keeps letter case, ASCII
// and invalid bytes, and returns s itself when nothing changes. No rune depends
// on its neighbours, so a text may be folded in pieces cut between runes.
func Fold(s string) View {
	e := editor{source: s}
	for i := nextFoldable(s, 0); i < len(s); i = nextFoldable(s, i) {
		r, size := utf8.DecodeRuneInString(s[i:])
		if to, changed := FoldRune(r); changed {
			e.replace(i, i+size, to)
		}
		i += size
	}
	return e.view()
}

// nextFoldable passes over ASCII and the runes of three bytes that stay, as Chinese does, to the start of another.
func nextFoldable(s string, i int) int {
	if i = lanes.SkipASCII(s, i); i == len(s) {
		return i
	}
	for index := &table().index; i+lanes.Size <= len(s); {
		switch b := lanes.At(s, i); {
		case b&0xC0C0F0 == 0x8080E0 && index[b&0x0F<<12|b>>2&0xFC0|b>>16&0x3F] == 0:
			i += 3
		case byte(b) < utf8.RuneSelf:
			i = lanes.SkipASCII(s, i)
		default:
			return i
		}
	}
	return i
}

// FoldRune returns what r is read as, if that is not r: compatibility forms,
// digits of any script, look-alike letters, dashes and spaces become their plain
// form, and invisible characters and loose accents become nothing.
//
// The Chinese marks ，；！？ stay, since they fill ordinary prose and disguise
// nothing. So do ¹, ① and ™, which would otherwise fuse with the value beside them.
func FoldRune(r rune) (to string, changed bool) {
	if r < utf8.RuneSelf {
		return "", false
	}
	if r >= tableSize {
		return foldRune(r)
	}
	t := table()
	i := t.index[r]
	return t.folded[i], i != 0
}

// tableSize covers the two planes that hold all scripts, emoji and styled letters.
const tableSize = 0x20000

type foldTable struct {
	index  [tableSize]uint16
	folded []string
}

var table = sync.OnceValue(func() *foldTable {
	t := &foldTable{folded: []string{""}}
	for r := rune(utf8.RuneSelf); r < tableSize; r++ {
		if to, changed := foldRune(r); changed {
			t.index[r] = uint16(len(t.folded))
			t.folded = append(t.folded, to)
		}
	}
	return t
})

func foldRune(r rune) (string, bool) {
	if r >= 0x3400 && r < 0xA000 || r >= 0xAC00 && r < 0xF900 {
		return "", false // Han, Hangul and private use have no other form
	}
	if plain, ok := lookAlikes[r]; ok {
		return string(plain), true
	}
	switch {
	case invisible(r):
		return "", true
	case unicode.IsDigit(r):
		zero := r
		for unicode.IsDigit(zero - 1) {
			zero--
		}
		return string('0' + (r-zero)%10), true
	case r >= '🅐' && r <= '🅩':
		return string('A' + r - '🅐'), true
	case r >= '🅰' && r <= '🆉':
		return string('A' + r - '🅰'), true
	}
	s := string(r)
	to := norm.NFKC.String(s)
	switch {
	case to == s, unicode.Is(unicode.No, r), strings.ContainsRune("，；！？", r):
		return "", false
	case utf8.RuneCountInString(to) > 1 && (!unicode.IsLetter(r) || len(to) > len(s)):
		return "", false
	}
	return strings.Map(func(r rune) rune {
		if plain, ok := lookAlikes[r]; ok {
			return plain
		}
		if invisible(r) {
			return -1
		}
		return r
	}, to), true
}

func invisible(r rune) bool {
	return r >= 0x300 && r <= 0x36F ||
		unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// lookAlikes holds the characters that common fonts draw like an ASCII one.
var lookAlikes = func() map[rune]rune {
	m := map[rune]rune{}
	for plain, like := range map[rune]string{
		'A': "АΑᎪ", 'B': "ВΒᏴ", 'C': "СϹᏟ", 'E': "ЕΕᎬ", 'H': "НΗᎻ", 'I': "ІΙӀ", 'J': "ЈᎫ", 'K': "КΚᏦ",
		'M': "МΜᎷ", 'N': "Ν", 'O': "ОΟՕ", 'P': "РΡᏢ", 'S': "ЅᏚ", 'T': "ТΤᎢ", 'X': "ХΧ", 'Y': "УΥҮ", 'Z': "Ζ",
		'a': "аαɑᴀ", 'b': "ʙ", 'c': "сϲᴄ", 'd': "ԁᴅ", 'e': "еᴇ", 'f': "ꜰ", 'g': "ɡɢց", 'h': "һհʜ", 'i': "іιıɩɪ",
		'j': "јϳᴊ", 'k': "κᴋ", 'l': "ӏʟ", 'm': "ᴍ", 'n': "ոɴ", 'o': "оοօᴏ", 'p': "рρᴘ", 'q': "ԛ", 'r': "ʀ",
		's': "ѕꜱ", 't': "ᴛ", 'u': "υսᴜ", 'v': "νѵᴠ", 'w': "ԝᴡ", 'x': "хχ", 'y': "уүʏ", 'z': "ᴢ",
		'-': "‐‑‒–−", '\n': "\u0085\u2028\u2029",
	} {
		for _, r := range like {
			m[r] = plain
		}
	}
	return m
}()
