package sensitive

import "strings"

// quotes stand around a value.
type quotes struct{ open, close string }

var (
	tags      = &quotes{"<", "</"}
	allQuotes = []quotes{{`"""`, `"""`}, {`"`, `"`}, {`'`, `'`}, {"`", "`"}, {`\"`, `\"`}, {"“", "”"}, {"‘", "’"}, {"「", "」"}}
)

// quoteAt returns the quotes that open at i, if any.
func (s *scanner) quoteAt(i int) *quotes {
	if classes[s.At(i)]&alnum != 0 {
		return nil
	}
	for k := range allQuotes {
		if s.Has(i, allQuotes[k].open) {
			return &allQuotes[k]
		}
	}
	return nil
}

// enclosedValue judges the value from start to its closing mark on the same line.
func (s *scanner) enclosedValue(start int, q *quotes, f field) int {
	// A quote that a space or an operator follows has closed a string: "password: " + input.
	if strings.IndexByte(" ,;)", s.At(start)) >= 0 && s.span(start+1, valueByte, 4) < start+5 || s.At(start) == ' ' {
		return 0
	}
	end := start
	for !s.Has(end, q.close) {
		switch c := s.At(end); {
		case c == 0 || c == '\n' || s.Has(end, q.open):
			if q == tags {
				return 0
			}
			return s.bareValue(start, f)
		case c == '\\' && s.At(end+1) != 0:
			end++
		}
		end++
	}
	return s.wholeValue(start, end, f)
}

// wholeValue judges text[start:end], which is known to be all of the value.
func (s *scanner) wholeValue(start, end int, f field) int {
	if f.kind == "" {
		start = min(s.afterScheme(start), end)
	}
	value := s.S[start:end]
	switch {
	case value == "" || s.finder.holdsStandIn(value):
		return 0
	case f.kind != "":
		return s.emit(f.kind, "field", start, end)
	case isSecret(value, f.cue, true), f.env && f.cue >= cueSecret && strings.Contains(value, " ") && !isPlaceholder(value):
		return s.emit(Secret, f.rule, start, end)
	}
	return 0
}

// afterScheme passes over the first word of an Authorization header.
func (s *scanner) afterScheme(i int) int {
	for _, scheme := range [...]string{"Bearer ", "bearer ", "Basic ", "basic ", "Token ", "token ", "ApiKey ", "Bot ", "Negotiate ", "NTLM "} {
		if s.Has(i, scheme) {
			return i + len(scheme)
		}
	}
	return i
}

// bareValue judges a value that has no quotes.
func (s *scanner) bareValue(start int, f field) int {
	if f.kind != "" || f.cue == cueCookie {
		return s.restOfLine(start, f)
	}
	afterSign := start
	start = s.afterScheme(start)
	end, stop := s.bareEnd(start, maxToken)
	value := s.S[start:end]
	if value == "" || s.finder.holdsStandIn(s.S[start:stop]) {
		return 0
	}
	// A word is taken for a secret only where a variable or a sentence is unlikely.
	after := s.At(end)
	endsLine := after == 0 || after == '\n' || after == '\r'
	literal := (f.tight && after != ',' && after != ')' || endsLine && (!f.spaced || only(value, lower))) && !isVariable(value)
	switch {
	case f.env && f.cue == cueToken && !only(value, digit):
		f.cue, literal = cueSecret, true
	case f.env && f.cue == cueKey:
		f.cue = cueToken
	case f.env, start > afterSign && len(value) >= longToken:
		literal = true
	case isCode(s.S[start:stop]) && (!literal || !only(value, urlSafe|dot)),
		(f.spaced || stop > end || f.cue == cueKey) && isIdentifier(value):
		return 0
	}
	if !isSecret(value, f.cue, literal) {
		return 0
	}
	return s.emitBare(f.rule, start, end, stop)
}

// emitBare reports a secret whose start was judged, to its real end.
func (s *scanner) emitBare(rule string, start, end, stop int) int {
	if stop-start == maxToken {
		end, _ = s.bareEnd(start, unbounded)
	}
	return s.emit(Secret, rule, start, end)
}

// inValue reports whether the byte at i goes on with a value that has no quotes.
func (s *scanner) inValue(i int) bool {
	switch c := s.At(i); c {
	case '<':
		return classes[s.At(i+1)]&(upper|digit) != 0 // no tag
	case '\\':
		return classes[s.At(i+1)]&alnum != 0 && strings.IndexByte("nrtu", s.At(i+1)) < 0
	case '"', '\'', '`':
		return classes[s.At(i+1)]&alnum != 0 && strings.IndexByte("([{,", s.S[i-1]) < 0 // no string in code
	default:
		return classes[c]&valueByte != 0
	}
}

// bareEnd returns where a value without quotes ends, and where the punctuation after it does.
func (s *scanner) bareEnd(start, limit int) (end, stop int) {
	for stop = start; stop-start < limit && s.inValue(stop); stop++ {
		if c := s.S[stop]; c == '&' || c == ';' || c == ',' {
			if name := s.span(stop+1, urlSafe, 32); name > stop+1 && (s.At(name) == '=' || c == ';' && s.At(name) == ' ') {
				break // the next pair
			}
		}
	}
	for end = stop; end > start && classes[s.S[end-1]]&ending != 0; {
		end--
	}
	return end, stop
}

// restOfLine takes a value that may hold spaces: a cookie header, or a field that the policy lists.
func (s *scanner) restOfLine(start int, f field) int {
	if f.kind == "" && s.At(s.span(start, urlSafe|dot, maxToken)) != '=' || s.At(start) == '[' || s.At(start) == '{' {
		return 0
	}
	end := start
	for c := s.At(end); c != 0 && strings.IndexByte("\r\n\"`}", c) < 0; c = s.At(end) {
		if f.kind != "" && (s.Has(end, ", ") || s.Has(end, "，") || s.Has(end, "。") || f.tight && (c == '&' || c == ' ')) {
			break
		}
		end++
	}
	end = start + len(strings.TrimRight(s.S[start:end], " \t,'\\"))
	if f.kind == "" && end > start {
		return s.emit(Secret, "cookie", start, end)
	}
	return s.wholeValue(start, end, f)
}

// spokenSecret finds the value in "the password is hunter2" or "Bearer abc…", after the word that ends at i.
func (s *scanner) spokenSecret(i int, linked bool) int {
	if s.At(i) == ':' {
		i++
	}
	start := s.span(i, blank, 4)
	if start == i && classes[s.S[i-1]]&wordByte != 0 || s.Cue == cueCookie {
		return 0
	}
	said := s.Cue == cuePassword && s.Age <= near
	if q := s.quoteAt(start); q != nil {
		f := field{cue: cueKey, rule: "context"}
		if said {
			f.cue = cueToken
		}
		if linked && s.cued(cuePassword, adjacent) {
			f.cue = cuePassword
		}
		return s.enclosedValue(start+len(q.open), q, f)
	}
	end, stop := s.bareEnd(start, maxToken)
	value := s.S[start:end]
	if value == "" || s.finder.holdsStandIn(s.S[start:stop]) {
		return 0
	}
	var secret bool
	switch {
	case s.Cue == cuePIN || s.Cue == cuePassword && only(value, digit):
		secret = s.Age == adjacent && isSecret(value, cuePIN, false) && (linked || s.Cue == cuePIN || len(value) >= 6)
	case s.Cue == cuePassword:
		secret = !isCode(s.S[start:stop]) && !isAddress(value) && isSecret(value, cueToken, false) && (said || !isWords(value))
	default:
		secret = looksRandom(value) && !isIdentifier(value) && !isCode(s.S[start:stop]) && !isAddress(value) && (s.Cue == cueSecret || isSecret(value, cueKey, false))
	}
	if !secret {
		return 0
	}
	return s.emitBare("context", start, end, stop)
}
