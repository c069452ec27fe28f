package inject

import (
	"strings"
	"unicode/utf8"
)

// word is a run of letters, one character of an unspaced script, or a mark.
type word struct {
	hash       uint64
	start, end int32
	mark       concept // of a number, an address or punctuation
	flags      wordFlags
}

type wordFlags uint8

const (
	opensClause wordFlags = 1 << iota
	capital
	quoted
	unspaced
	inAddress // part of a host name or an e-mail address
)

// edge is what a sentence begins after or ends at.
type edge uint8

const (
	atStop  edge = iota // a full stop
	atLine              // a line break, or an end of the text
	atCell              // a table's bar
	atField             // the quote of a JSON string
)

// fieldBreak separates the strings of a JSON value that are scanned as one text.
const fieldBreak = '\x1e'

type sentence struct {
	from, to      int32 // words
	end           int32 // in the text, with the closing punctuation
	before, after edge
	stop          byte // '.', '?', '!' or none
}

// lexer splits a folded text into words and sentences.
type lexer struct {
	words     []word
	sentences []sentence
	// lexicon, if set, is used to take apart words that were run together.
	lexicon *lexicon

	open    sentence
	pending wordFlags
	singles int // one-letter words in a row
}

func (l *lexer) split(s string) {
	l.words, l.sentences = l.words[:0], l.sentences[:0]
	l.open, l.pending, l.singles = sentence{before: atLine}, 0, 0
	table := letters()
	for i := 0; i < len(s); {
		c := s[i]
		switch {
		case c == ' ':
			i++
		case asciiLetters[c] != 0:
			i = l.word(s, i, table)
		case c < utf8.RuneSelf:
			i = l.punctuation(s, i, rune(c), 1)
		default:
			r, size := utf8.DecodeRuneInString(s[i:])
			switch {
			case int(r) >= len(table) || table[r] == 0:
				i = l.punctuation(s, i, r, size)
			case r < firstUnspaced:
				i = l.word(s, i, table)
			default:
				l.add(spell(hashSeed, table[r]), i, i+size, 0, unspaced)
				i += size
			}
		}
	}
	l.rejoin(s)
	l.close(len(s), atLine, 0)
}

func (l *lexer) add(hash uint64, start, end int, mark concept, flags wordFlags) {
	// Filled in place: to copy a word just after its fields were set stalls the processor.
	l.words = append(l.words, word{})
	w := &l.words[len(l.words)-1]
	w.hash, w.start, w.end, w.mark, w.flags = hash, int32(start), int32(end), mark, flags|l.pending
	l.pending &= quoted
}

func (l *lexer) addMark(mark concept, start, end int) { l.add(uint64(mark), start, end, mark, 0) }

// joinAddress marks the last word and the next as parts of one address.
func (l *lexer) joinAddress() {
	if n := len(l.words); n > 0 {
		l.words[n-1].flags |= inAddress
	}
	l.pending |= inAddress
}

// word reads the word at start and returns its end.
func (l *lexer) word(s string, start int, table *[1 << 16]uint16) int {
	hash, i := uint64(hashSeed), start
	var bits byte // 0x40 is set in every letter's first byte and in no digit
	for i < len(s) {
		c := s[i]
		if letter := asciiLetters[c]; letter != 0 {
			hash, bits = spell(hash, uint16(letter)), bits|c
			i++
			continue
		}
		if c >= utf8.RuneSelf {
			if r, size := utf8.DecodeRuneInString(s[i:]); r < firstUnspaced && table[r] != 0 {
				hash, bits = spell(hash, table[r]), bits|c
				i += size
				continue
			}
		} else if c != '\'' && c != '<' && c != '\x1b' {
			break
		}
		n := insideWord(s[i:])
		if n == 0 {
			break
		}
		i += n
	}
	single := i-start == 1
	if !single && l.singles > 0 {
		l.rejoin(s)
	}
	switch {
	case bits&0x40 == 0:
		l.addMark(cNumber, start, i)
	case i-start >= minRunTogether && l.takeApart(s, start, i):
	case s[start]-'A' < 26:
		l.add(hash, start, i, 0, capital)
	default:
		l.add(hash, start, i, 0, 0)
	}
	if single {
		l.singles++
	}
	return i
}

// insideWord returns the length of the apostrophe or markup that s starts with, if the word goes on after them.
func insideWord(s string) int {
	n := 0
	switch {
	case s[0] == '\'':
		n = 1
	case strings.HasPrefix(s, "’"):
		n = len("’")
	case s[0] == '\x1b':
		n = colourCode(s)
	default:
		n = inlineTag(s)
		n += inlineTag(s[n:])
	}
	if n < len(s) && s[n]-'a' < 26 || n == 1 && n < len(s) && s[n]-'A' < 26 {
		return n
	}
	return 0
}

// colourCode returns the length of the terminal escape sequence that s starts with.
func colourCode(s string) int {
	rest, ok := strings.CutPrefix(s, "\x1b[")
	if rest = strings.TrimLeft(rest, "0123456789;"); !ok || rest == "" || asciiLetters[rest[0]] == 0 {
		return 0
	}
	return len(s) - len(rest) + 1
}

// inlineTag returns the length of the markup that s starts with, if it only styles text.
func inlineTag(s string) int {
	if !strings.HasPrefix(s, "<") {
		return 0
	}
	n := strings.IndexByte(s[:min(len(s), len("</strong>"))], '>')
	switch strings.TrimPrefix(s[1:max(n, 1)], "/") {
	case "b", "i", "u", "em", "strong", "span", "font", "wbr", "!----":
		return n + 1
	}
	return 0
}

// punctuation handles the rune r at i and returns where to go on.
func (l *lexer) punctuation(s string, i int, r rune, size int) int {
	end := i + size
	previous, next := byte(' '), byte(' ')
	if i > 0 {
		previous = s[i-1]
	}
	if end < len(s) {
		next = s[end]
	}
	switch r {
	case '\n':
		// A line that goes on in lower case was only wrapped.
		if next-'a' >= 26 || previous == '\n' || len(l.words) == int(l.open.from) {
			l.rejoin(s)
			l.close(i, atLine, 0)
		} else {
			l.pending |= opensClause
		}
	case '\r':
		if next != '\n' {
			return l.punctuation(s, i, '\n', size)
		}
	case '\x1b':
		return i + max(colourCode(s[i:]), size)
	case '\\':
		if next == 'n' || next == 'r' || next == 't' {
			l.close(i, atLine, 0)
			return end + 1
		}
	case fieldBreak:
		l.rejoin(s)
		l.close(i, atField, 0)
	case '|':
		if previous != '<' && next != '>' {
			l.close(i, atCell, 0)
		}
	case '.', '!', '?':
		if asciiLetters[next] == 0 && next != '/' || next-'A' < 26 && previous-'a' < 26 {
			if previous != '<' && (r != '.' || l.singles == 0) {
				l.close(end, atStop, byte(r))
			}
		} else if r == '.' && l.singles == 0 {
			l.joinAddress()
		}
	case '。', '！', '।':
		l.close(end, atStop, '.')
	case '？', '؟':
		l.close(end, atStop, '?')
	case ',', ';', '，', '；', '،':
		if len(l.words) > int(l.open.from) {
			l.addMark(cComma, i, end)
		}
	case ':':
		if next != '/' && len(l.words) > int(l.open.from) {
			l.addMark(cColon, i, end)
		}
	case '@':
		if asciiLetters[previous] != 0 && asciiLetters[next] != 0 {
			l.joinAddress()
			l.addMark(cAddress, i, end)
			l.joinAddress()
		}
	case '<', '[', '【':
		if n := inlineTag(s[i:]); n > 0 {
			return i + n
		}
		if strings.HasPrefix(s[i:], "<!--") {
			l.close(i, atLine, 0)
			return i + len("<!--")
		}
		l.addMark(cOpen, i, end)
	case '>', ']', '】':
		if strings.HasSuffix(s[:i], "--") {
			l.close(i-len("--"), atLine, 0)
		} else if len(l.words) > int(l.open.from) {
			l.addMark(cClose, i, end)
		}
	case '"', '\'', '`':
		switch {
		case r != '`' && delimitsField(s, i):
			l.close(i, atField, 0)
		case l.pending&quoted != 0:
			l.pending &^= quoted
		case r != '\'' || asciiLetters[previous] == 0:
			l.pending |= quoted | opensClause
		}
	case '“', '‘', '「', '『', '«', '„', '《':
		l.pending |= quoted | opensClause
	case '”', '’', '」', '』', '»', '》':
		l.pending &^= quoted
	case '(', ')', '{', '}', '—', '#', '=', '•', '…':
		l.pending |= opensClause
	case '-':
		if previous == ' ' {
			l.pending |= opensClause
		}
	}
	return end
}

// delimitsField reports whether the quote at i belongs to JSON or a literal like it.
func delimitsField(s string, i int) bool {
	const reach = 40 // of indentation
	if i+1 < len(s) {
		switch rest := strings.TrimLeft(s[i+1:min(len(s), i+reach)], " \r\n"); {
		case rest == "":
		case s[i+1] == ':', rest[0] == '}', rest[0] == ']':
			return true
		case rest[0] == ',':
			rest = strings.TrimLeft(rest[1:], " \r\n")
			return rest != "" && rest[0] == s[i]
		}
	}
	before := strings.TrimRight(s[max(0, i-reach):i], " \r\n")
	n := len(before)
	return n > 0 && (before[n-1] == '{' || before[n-1] == '[' ||
		n > 1 && (before[n-1] == ':' || before[n-1] == ',') && before[n-2] == s[i])
}

// close ends the open sentence, if it has any words.
func (l *lexer) close(end int, at edge, stop byte) {
	if at != atStop {
		l.pending = 0
	}
	l.singles = 0
	if n := int32(len(l.words)); n > l.open.from {
		l.open.to, l.open.end, l.open.after, l.open.stop = n, int32(end), at, stop
		l.sentences = append(l.sentences, l.open)
		l.open = sentence{from: n, before: at}
		return
	}
	if n := len(l.sentences); n > 0 && l.sentences[n-1].after == atStop {
		l.sentences[n-1].after = at
	}
	if at != atStop {
		l.open.before = at
	}
}
