package sensitive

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

	name, cut := s.readToken(i, end, holds)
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
	if s.At(end) == ':' {
		for _, mark := range schemeMarks {
			if s.Has(end, mark) {
				return s.urlCredentials(end + len(mark))
			}
		}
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
