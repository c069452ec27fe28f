package sensitive

import "strings"

// class is a set of kinds of byte.
type class uint32

const (
	lower class = 1 << iota
	upper
	digit
	// accented is the first byte of a two-byte letter: Latin, Greek, Cyrillic, Hebrew or Arabic.
	accented
	// trailing is a later byte of a character.
	trailing
	underscore
	hyphen
	dot
	// mailMark is what else may join the words of a mailbox's name.
	mailMark
	base64Mark
	hexDigit
	blank
	// closer may stand between a name and its sign.
	closer
	// opener is a byte at which the scanner takes a step.
	opener
	// valueByte may be part of a value that has no quotes around it.
	valueByte
	// ending is the punctuation after such a value that is no part of it.
	ending
	// tokenByte may be part of a token.
	tokenByte
	// runByte may be part of encoded text, or of the invisible characters that split or spell it.
	runByte
	// base64Byte is a digit of either alphabet, and unescaped starts neither an escape nor an invisible character.
	base64Byte
	unescaped

	letter   = lower | upper
	alnum    = letter | digit
	wordByte = alnum | accented
	joiner   = underscore | hyphen | dot | mailMark
	urlSafe  = alnum | underscore | hyphen
)

const escapeStarts = "%&\\\xC2\xE2\xF3"

var classes = func() (table [256]class) {
	for of, members := range map[class]string{
		lower: "abcdefghijklmnopqrstuvwxyz", upper: "ABCDEFGHIJKLMNOPQRSTUVWXYZ", digit: "0123456789",
		underscore: "_", hyphen: "-", dot: ".", mailMark: "+%'", base64Mark: "+/=",
		hexDigit: "0123456789abcdefABCDEF", blank: " \t", closer: `"'\*]`, opener: "+(-[\\,;.\n",
		ending: ".,;:?)]}>", base64Byte: "+/-_", runByte: "+/=-_.#;@:" + escapeStarts,
	} {
		for _, c := range []byte(members) {
			table[c] |= of
		}
	}
	for c := range table {
		if c >= 0xC3 && c < 0xE0 {
			table[c] |= accented
		}
		if c&0xC0 == 0x80 {
			table[c] |= trailing
		}
		if table[c]&(wordByte|trailing|joiner) != 0 {
			table[c] |= tokenByte
		}
		if table[c]&alnum != 0 {
			table[c] |= base64Byte
		}
		if table[c]&(alnum|trailing) != 0 {
			table[c] |= runByte
		}
		if strings.IndexByte(escapeStarts, byte(c)) < 0 {
			table[c] |= unescaped
		}
		if table[c]&wordByte != 0 || c >= 0xE0 {
			table[c] |= opener
		}
		if c > ' ' && c < 0xE0 && !strings.ContainsRune("\"'`<\\", rune(c)) {
			table[c] |= valueByte
		}
	}
	return table
}()

// classOf returns the kinds of byte that text holds.
func classOf(text string) (all class) {
	for i := range len(text) {
		all |= classes[text[i]]
	}
	return all
}

// count returns how many bytes of text are of a class.
func count(text string, of class) (n int) {
	for i := range len(text) {
		if classes[text[i]]&of != 0 {
			n++
		}
	}
	return n
}

// only reports whether every byte of text is of a class.
func only(text string, of class) bool {
	for i := range len(text) {
		if classes[text[i]]&of == 0 {
			return false
		}
	}
	return true
}

// members returns the bytes of a class, and except all others.
func members(of class) string { return bytesWhere(of, true) }
func except(of class) string  { return bytesWhere(of, false) }

func bytesWhere(of class, member bool) string {
	var set []byte
	for c, is := range classes {
		if is&of != 0 == member {
			set = append(set, byte(c))
		}
	}
	return string(set)
}

// common returns the kinds that the four bytes at i all are, without a branch.
func common(text string, i int) class {
	return classes[text[i]] & classes[text[i+1]] & classes[text[i+2]] & classes[text[i+3]]
}
