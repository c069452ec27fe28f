package sensitive

import "unicode/utf8"

// maxToken bounds what one step reads of a token, which keeps the scan linear.
const maxToken = 128

// token reads words joined by marks such as . _ and -. A number inside a token
// is part of something else (an order number, a UUID, a version), so values are
// looked for only at a token's start.
func (s *scanner) token(i int) int {
	end, holds := s.tokenEnd(i)
	after := s.At(end)
	if after == '@' {
		if next := s.email(i, end); next > 0 {
			return next
		}
	}
	for classes[s.S[end-1]]&joiner != 0 {
		end--
	}
	if holds&(digit|underscore|hyphen|dot) != 0 || end-i >= shortestKey || after == ':' || after == '/' {
		if next := s.value(i, end, holds); next > 0 {
			return next
		}
	}
	if s.Cue.namesDocument() {
		if next := s.document(i, end); next > 0 {
			return next
		}
	}
	if holds&(letter|accented) == 0 {
		s.pass(wordAge)
		s.AfterNumber = after == ' '
		return end
	}

	context := s.Context
	name, cut := s.readToken(s.S[i:end], holds)
	if name.unsure {
		s.Context = context
		s.recallWord(i)
		name, cut = s.readToken(s.S[i:end], holds)
	}
	if cut > 0 {
		return i + cut
	}
	if next := s.afterName(i, end, name); next > 0 {
		return next
	}
	if name.role == filler && s.At(end) == '.' {
		return end + 1 // "No." ends no sentence
	}
	return end
}

// readToken is [Context.readWords], with less work for a lone word.
func (c *Context) readToken(token string, holds class) (r reading, cut int) {
	if holds&(digit|joiner) == 0 && (holds&upper == 0 || only(token[1:], lower)) {
		return c.readWord(token), 0
	}
	return c.readWords(token)
}

// tokenEnd returns the end of the token at i, and the kinds of byte in it.
func (s *scanner) tokenEnd(i int) (end int, holds class) {
	text := s.S[:min(len(s.S), i+maxToken)]
	for end = i; end < len(text); end++ {
		of := classes[text[end]]
		if of&alnum == 0 {
			if of&(joiner|accented) == 0 || of&dot != 0 && s.At(end+1) == '.' || of&hyphen != 0 && s.Has(end, "---") ||
				text[end] == '\'' && classes[s.At(end+1)]&letter == 0 {
				break
			}
			if of&accented != 0 && s.At(end+1)&0xC0 == 0x80 {
				end++
			}
		}
		holds |= of
	}
	return end, holds
}

// value tries the forms that can start where a token does.
func (s *scanner) value(i, end int, holds class) int {
	first := classes[s.S[i]]
	if first&hexDigit != 0 && end-i <= 4 && s.At(end) == ':' {
		if next := s.ipv6(i); next > 0 {
			return next
		}
	}
	if s.At(end) == ':' && s.Has(end, "://") {
		return s.urlCredentials(end + len("://"))
	}
	if end-i >= shortestKey || s.At(end) == '/' || s.At(end) == ':' {
		if next := s.key(i, end); next > 0 {
			return next
		}
	}
	if holds&digit == 0 {
		return 0
	}
	if first&digit != 0 {
		return s.number(i)
	}
	return s.iban(i)
}

// wide reads a character of three or four bytes, as Chinese is written.
func (s *scanner) wide(i int) int {
	if size := wideSize(s.S[i:]); size != 3 || !widePhrases.starts.has(s.S[i:]) && len(s.finder.wideFields) == 0 {
		s.pass(1)
		return i + size
	}
	for _, f := range s.finder.wideFields {
		if s.Has(i, f.name) {
			if next := s.assignment(i+len(f.name), field{kind: f.kind}); next > 0 {
				s.pass(inReach + 1)
				return next
			}
		}
	}
	if next := s.chinesePlate(i); next > 0 {
		return next
	}
	for _, p := range widePhrases.phrases[phraseSlot(s.S[i:])] {
		if s.Has(i, p.text) {
			end := i + len(p.text)
			return max(end, s.afterName(i, end, s.read(p.meaning)))
		}
	}
	s.pass(1)
	return i + 3
}

// wideSize returns the size of the character that text starts with. It spares Chinese the decoder.
func wideSize(text string) int {
	if len(text) >= 3 && text[0] >= 0xE1 && text[0] <= 0xEC && classes[text[1]]&classes[text[2]]&trailing != 0 {
		return 3
	}
	_, size := utf8.DecodeRuneInString(text)
	return size
}
