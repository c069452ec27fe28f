package sensitive

import "strings"

// longToken is the length from which the value of a "token" is no word.
const longToken = 12

// isSecret judges the value of a name with a cue. A literal value is known not
// to be a variable or the start of a sentence.
func isSecret(value string, by cue, literal bool) bool {
	switch {
	case isPlaceholder(value):
		return false
	case by == cuePIN:
		return len(value) >= 3 && len(value) <= 8 && only(value, digit)
	case by == cueCookie:
		return strings.Contains(value, "=") || looksRandom(value)
	case by == cueKey:
		// Hashes and UUIDs are the keys of caches and tables.
		return looksRandom(value) && !only(value, hexDigit|hyphen) && !isLocation(value) && !strings.Contains(value, ".")
	case isLocation(value):
		return false
	case by == cueToken || !literal:
		return looksRandom(value) || looksLikePassword(value) || by >= cueSecret && len(value) >= 4 && only(value, digit) ||
			literal && len(value) >= longToken && only(value, urlSafe|dot)
	case strings.Contains(value, " "):
		// A pass phrase, unless it is a form's label or a message.
		return by == cuePassword && !strings.Contains(strings.ToLower(value), "password")
	}
	return len(value) >= 3 && !notSecrets[strings.ToLower(value)]
}

// notSecrets are the types, keywords and remarks that stand where a value could.
var notSecrets = setOf(`string str text int number bool boolean bytes any object varchar optional required true false yes off
	null nil none undefined empty unset unknown hidden redacted masked removed invalid incorrect missing expired changed reset
	enabled disabled password secret token 密码`)

// isPlaceholder knows ${NAME}, <your key>, ***, YOUR_API_KEY and the like.
func isPlaceholder(value string) bool {
	for _, prefix := range [...]string{"${", "$(", "{{", "<", "%(", "%s", "%v", "YOUR_", "your_", "your-", "[REDACTED]"} {
		if value != "" && value[0] == prefix[0] && strings.HasPrefix(value, prefix) && (prefix[0] != '[' || value == prefix) {
			return true
		}
	}
	name := strings.TrimFunc(value, func(r rune) bool { return r == '$' || r == '{' || r == '}' || r == '%' })
	if name != value && (only(name, upper|underscore) || value[0] == '{' && only(name, letter|underscore|dot)) {
		return true
	}
	return strings.Trim(value, "*xX.•…-_") == ""
}

// isLocation knows paths and URLs, which say where a secret is.
func isLocation(value string) bool {
	if strings.HasPrefix(value, "http://") || strings.HasPrefix(value, "https://") || strings.HasPrefix(value, "arn:") {
		return true
	}
	rest := strings.TrimLeft(value, ".~")
	return strings.HasPrefix(rest, "/") && isWords(rest)
}

// isAddress reports whether value is likely an e-mail address, which has its own finder.
func isAddress(value string) bool {
	_, host, _ := strings.Cut(value, "@")
	return strings.Contains(host, ".") && only(host, alnum|dot|hyphen)
}

// isCode knows expressions such as getenv(, config["key"] and self.token.
func isCode(value string) bool {
	value = strings.TrimLeft(value, "&*$!")
	n := 0
	for n < len(value) && classes[value[n]]&(alnum|underscore|dot) != 0 {
		n++
	}
	name, rest := value[:n], value[n:]
	if name == "" {
		return rest != "" && strings.IndexByte("([{", rest[0]) >= 0 && (rest[0] == '{' || !looksLikePassword(rest) || endsLikeCall(rest))
	}
	if classes[name[0]]&digit != 0 {
		return false
	}
	if rest != "" && strings.IndexByte("([{", rest[0]) >= 0 {
		// A password may hold a bracket too, but does not end where a call does.
		return endsLikeCall(rest) || only(strings.TrimRight(rest[1:], ",;"), letter|underscore|dot) || strings.Contains(rest, ").")
	}
	return strings.Trim(rest, ",;)]}") == "" && strings.Contains(strings.TrimRight(name, "."), ".") && count(name, digit) <= 1 && !looksRandom(name) ||
		strings.HasPrefix(rest, "->") || strings.HasPrefix(rest, "::")
}

func endsLikeCall(value string) bool {
	value = strings.TrimRight(value, ",;")
	return strings.IndexByte("([{)]}", value[len(value)-1]) >= 0
}

// isVariable knows names such as new_password and apiKey.
func isVariable(value string) bool {
	return value[0] == '$' || only(value, letter|underscore|dot) && readAlone(value).lastly
}

// isIdentifier knows names in code such as testRSA2048PrivateKey.
func isIdentifier(value string) bool {
	return classes[value[0]]&lower != 0 && only(value, alnum|underscore) && classOf(value)&(upper|underscore) != 0 && readAlone(value).told
}

func readAlone(name string) reading {
	var c Context
	r, _ := c.readWords(name)
	return r
}

// looksLikePassword reports whether value mixes letters with digits, symbols or capitals, as no word does.
func looksLikePassword(value string) bool {
	holds := classOf(value)
	if len(value) < 6 || holds&letter == 0 || holds&blank != 0 {
		return false
	}
	if number, unit, _ := strings.Cut(value, "-"); only(number, digit) && only(unit, lower) {
		return false // 12-character
	}
	return holds&digit != 0 || strings.ContainsAny(strings.Trim(value, "!*$&"), "!@#$%^&*+") || only(value, letter) && count(value, upper)*3 > len(value) && count(value, lower) > 2
}

// looksRandom reports whether value is long, and changes between capitals, small
// letters and digits more often than a name does.
func looksRandom(value string) bool {
	const shortest = 16
	if len(value) < shortest || !only(value, pathBody|dot|mailMark) {
		return false
	}
	changes := 0
	for i := 1; i < len(value); i++ {
		a, b := classes[value[i-1]]&alnum, classes[value[i]]&alnum
		if a != b && a != 0 && b != 0 && (a != upper || b != lower) {
			changes++
		}
	}
	if count(value, digit) == 0 {
		return changes*5 >= len(value)
	}
	return changes*8 >= len(value) || !isWords(value) && classOf(value)&(lower|upper) != lower|upper
}
