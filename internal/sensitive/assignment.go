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
	kind, cue := s.fieldOf(name, r)
	if kind == "" && cue == noCue {
		if !r.told && r.role == ordinary && (s.Has(end, `":`) || s.Has(end, "=")) {
			s.Cue, s.Age = noCue, 0 // a new field: the last one's name says nothing about it
		}
		return 0
	}
	f := field{kind: kind, cue: cue, rule: "assignment", env: classOf(name)&lower == 0}
	if next := s.assignment(end, f); next > 0 || !r.lastly {
		return next
	}
	if cue >= cueSecret || cue == cueToken {
		if next := s.lastArgument(end, cue); next > 0 {
			return next
		}
	}
	return s.spokenSecret(end, false)
}

// fieldOf says what a name that was just read makes of its value: one of a type
// that the policy lists, or a secret.
func (s *scanner) fieldOf(name string, r reading) (kind string, _ cue) {
	switch kind = s.finder.Field(name); {
	case kind != "":
		return kind, noCue
	case r.lastly:
		return "", r.secret
	case r.secret == cuePassword && !describesSecret(name):
		return "", cueToken // DB_PASSWORD_PROD
	case r.secret != noCue:
		return "", cueKey
	case s.Cue >= cueSecret && s.Age <= near && strings.EqualFold(name, "value"):
		return "", s.Cue // name: DB_PASSWORD, value: ...
	case r.role == ordinary:
		return "", gluedCue(name)
	}
	return "", noCue
}

var gluedEndings = []string{"password", "passwd", "secret", "apikey", "token", "accesskey", "secretkey", "privatekey"}

// gluedCue knows names that are written as one word, such as PGPASSWORD.
func gluedCue(name string) cue {
	if len(name) < len("apikey") {
		return noCue
	}
	for _, ending := range gluedEndings {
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
		return s.enclosedValue(sign+1, tags, f)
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
	if kind := s.span(start, letter, len("string")); c == ':' && kind > start && s.Has(kind, " = ") && s.quoteAt(kind+len(" = ")) != nil {
		start = kind + len(" = ") // password: str = "…"
	}
	if q := s.quoteAt(start); q != nil {
		return s.enclosedValue(start+len(q.open), q, f)
	}
	return s.bareValue(start, f)
}

// lastArgument finds the value in define('DB_PASSWORD', '…'), after the name that ends at i.
func (s *scanner) lastArgument(i int, by cue) int {
	if c := s.At(i); c != '"' && c != '\'' || s.At(i+1) != ',' {
		return 0
	}
	open := s.span(i+2, blank, 1)
	if s.At(open) != s.S[i] {
		return 0
	}
	start := s.afterScheme(open + 1)
	end := s.span(start, valueByte, maxToken)
	// A list of names looks the same, so a word is not enough.
	value := s.S[start:end]
	if s.At(end) != s.S[i] || s.At(s.span(end+1, blank, 1)) != ')' || s.finder.holdsStandIn(value) || isAddress(value) || !isSecret(value, by, false) {
		return 0
	}
	return s.emit(Secret, "argument", start, end)
}
