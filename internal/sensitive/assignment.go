package sensitive

import "strings"

// maxAlign is the most space that may align a value with those above it.
const maxAlign = 32

// field is a name that may have a sensitive value, and how the two are joined.
type field struct {
	// kind is the type of a field that the policy lists.
	kind string
	cue  cue
	rule string
	// env is NAME=value; tight is name=value; spaced is name = value.
	env, tight, spaced bool
}

// afterName looks for a value that the token text[i:end] names.
func (s *scanner) afterName(i, end int, r reading) int {
	name := s.S[i:end]
	if r.role == link {
		if s.Cue.namesSecret() {
			return s.spokenSecret(end, true)
		}
		return 0
	}
	sign := end
	for sign < len(s.S) && sign-end < maxAlign && classes[s.S[sign]]&(closer|blank) != 0 {
		sign++
	}
	// At the end of a piece, only a name that matters is held back.
	if r.secret == noCue && len(s.finder.fields) == 0 && sign < len(s.S) && s.S[sign] != ':' && s.S[sign] != '=' && s.S[sign] != '>' {
		return 0
	}
	f := s.fieldOf(name, r)
	if f.kind == "" && f.cue == noCue {
		if !r.told && r.role == ordinary && (s.Has(end, `":`) || s.Has(end, "=")) {
			s.Cue, s.Age = noCue, 0 // a new field: the last one's name says nothing about it
		}
		return 0
	}
	f.env = classOf(name)&lower == 0
	if next := s.assignment(end, f); next > 0 || !r.lastly {
		return next
	}
	return s.spokenSecret(end, false)
}

// fieldOf says what a name that was just read makes of its value.
func (s *scanner) fieldOf(name string, r reading) field {
	if kind := s.finder.Field(name); kind != "" {
		return field{kind: kind}
	}
	f := field{rule: "assignment"}
	switch {
	case r.lastly:
		f.cue = r.secret
	case r.secret == cuePassword && !describesSecret(name):
		f.cue = cueToken // DB_PASSWORD_PROD
	case r.secret != noCue:
		f.cue = cueKey
	case s.Cue >= cueSecret && s.Age <= near && strings.EqualFold(name, "value"):
		f.cue = s.Cue // name: DB_PASSWORD, value: ...
	case r.role == ordinary:
		f.cue = gluedCue(name)
	}
	return f
}

// gluedCue knows names that are written as one word, such as PGPASSWORD.
func gluedCue(name string) cue {
	if len(name) < len("apikey") {
		return noCue
	}
	for _, ending := range [...]string{"password", "passwd", "secret", "apikey", "token", "accesskey", "secretkey", "privatekey"} {
		if n := len(name) - len(ending); n >= 0 && name[n]|0x20 == ending[0] && strings.EqualFold(name[n:], ending) {
			switch ending {
			case "password", "passwd":
				return cuePassword
			case "token":
				return cueToken
			}
			return cueSecret
		}
	}
	return noCue
}

// describesSecret reports whether a name such as password_file is about a secret, and does not hold one.
func describesSecret(name string) bool {
	name = strings.ToLower(name)
	for _, part := range [...]string{"file", "path", "url", "name", "_at", "date", "time", "policy", "algo", "encod", "field", "label", "len"} {
		if strings.Contains(name, part) {
			return true
		}
	}
	return false
}

// assignment finds the value after a name that ends at i, as env files, JSON,
// YAML, XML, headers, query strings and code write it.
func (s *scanner) assignment(i int, f field) int {
	nameEnd := i
	for i-nameEnd < 3 && classes[s.At(i)]&closer != 0 {
		i++
	}
	sign := s.span(i, blank, maxAlign-(i-nameEnd))
	c := s.At(sign)
	if c == '>' && sign == nameEnd {
		return s.enclosedValue(sign+1, "</", f)
	}
	if c != ':' && c != '=' || s.Has(sign, "==") || s.Has(sign, "::") {
		return 0
	}
	i = sign + 1
	if s.Has(sign, ":=") || s.Has(sign, "=>") {
		i++
	} else if s.Has(i, "** ") {
		i += 2
	}
	start := s.span(i, blank, maxAlign)
	f.tight = c == '=' && sign == nameEnd && start == i
	f.spaced, f.env = c == '=' && !f.tight, f.env && f.tight
	if quote := s.quoteAt(start); quote != "" {
		return s.enclosedValue(start+len(quote), quote, f)
	}
	return s.bareValue(start, f)
}

func (s *scanner) quoteAt(i int) string {
	for _, quote := range [...]string{`"`, `'`, "`", `\"`} {
		if s.Has(i, quote) {
			return quote
		}
	}
	return ""
}

// enclosedValue judges the value from start to its closing mark on the same line.
func (s *scanner) enclosedValue(start int, closing string, f field) int {
	// A quote that a space or an operator follows has closed a string: "password: " + input.
	if strings.IndexByte(" ,;)", s.At(start)) >= 0 && s.span(start+1, valueByte, 4) < start+5 || s.At(start) == ' ' {
		return 0
	}
	end := start
	for !s.Has(end, closing) {
		switch c := s.At(end); {
		case c == 0 || c == '\n' || c == '<' && closing == "</":
			if closing == "</" {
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
	case isSecret(value, f.cue, true):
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
	start = s.afterScheme(start)
	end, stop := s.bareEnd(start, maxToken)
	value := s.S[start:end]
	if value == "" || s.finder.holdsStandIn(s.S[start:stop]) || !f.env && isCode(s.S[start:stop]) {
		return 0
	}
	// A word is taken for a secret only where a variable or a sentence is unlikely.
	after := s.At(end)
	if !f.env && (f.spaced || after == ',' || f.cue == cueKey) && isIdentifier(value) {
		return 0
	}
	literal := f.env || f.tight && after != ',' && after != ')' ||
		(after == 0 || after == '\n' || after == '\r') && (!f.spaced || only(value, lower))
	if f.env && f.cue == cueToken && !only(value, digit) {
		f.cue = cueSecret
	} else if f.env && f.cue == cueKey {
		f.cue = cueToken
	}
	if !isSecret(value, f.cue, literal && (f.env || !isVariable(value))) {
		return 0
	}
	if stop-start == maxToken {
		end, _ = s.bareEnd(start, unbounded)
	}
	return s.emit(Secret, f.rule, start, end)
}

// bareEnd returns where a value without quotes ends, and where the punctuation after it does.
func (s *scanner) bareEnd(start, limit int) (end, stop int) {
	for stop = start; stop-start < limit && classes[s.At(stop)]&valueByte != 0; stop++ {
		if c := s.S[stop]; c == '&' || c == ';' || c == ',' {
			if name := s.span(stop+1, urlSafe, 32); name > stop+1 && (s.At(name) == '=' || c == ';' && s.At(name) == ' ') {
				break // the next pair
			}
		}
	}
	return start + len(strings.TrimRight(s.S[start:stop], ".,;:?)]}>")), stop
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
	if quote := s.quoteAt(start); quote != "" {
		f := field{cue: cueKey, rule: "context"}
		if said {
			f.cue = cueToken
		}
		if linked && s.cued(cuePassword, adjacent) {
			f.cue = cuePassword
		}
		return s.enclosedValue(start+len(quote), quote, f)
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
	if stop-start == maxToken {
		end, _ = s.bareEnd(start, unbounded)
	}
	return s.emit(Secret, "context", start, end)
}
