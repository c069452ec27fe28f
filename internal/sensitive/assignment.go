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
	if len(name) < len("apikey") || !mayEndGluedCue(name[len(name)-2:]) {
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

// mayEndGluedCue judges a name's last two letters, which rules out nearly all.
func mayEndGluedCue(end string) bool {
	switch [2]byte{end[0] | 0x20, end[1] | 0x20} {
	case [2]byte{'r', 'd'}, [2]byte{'w', 'd'}, [2]byte{'e', 't'}, [2]byte{'e', 'y'}, [2]byte{'e', 'n'}:
		return true
	}
	return false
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
