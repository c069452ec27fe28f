package sensitive

import (
	"net/netip"
	"strings"
)

const maxHost = 253

// fileEndings follow an @ in names such as logo@2x.png.
var fileEndings = setOf("png jpg jpeg gif svg webp avif js mjs ts css json html service")

// email finds an address whose mailbox is text[i:at].
func (s *scanner) email(i, at int) int {
	end := 0
	for label, n := at+1, 0; label-at < maxHost; n++ {
		stop := s.labelEnd(label)
		if stop == label {
			break
		}
		if top := s.S[label:stop]; n > 0 && strings.HasPrefix(top, "xn--") {
			end = stop
		} else if size := s.span(label, letter, len(top)) - label; n > 0 && size >= 2 {
			end = label + size
		}
		if s.At(stop) != '.' {
			break
		}
		label = stop + 1
	}
	if end == 0 || fileEndings[s.S[strings.LastIndexByte(s.S[:end], '.')+1:end]] || s.S[i:at] == "git" {
		return 0
	}
	return s.emit(Email, "email", i, end)
}

// labelEnd returns the end of the part of a host's name that starts at i.
func (s *scanner) labelEnd(i int) int {
	const maxLabel = 63
	for stop := i + maxLabel; i < stop; i++ {
		if c := s.At(i); classes[c]&(wordByte|hyphen) == 0 && c&0xC0 != 0x80 {
			break
		}
	}
	return i
}

// ipv4 judges the first four groups of a figure.
func (s *scanner) ipv4(i int, f figure) int {
	end := f.groups[3].end
	if f.mark() != '.' || s.cued(cueVersion, near) || classes[s.At(end)]&wordByte != 0 || s.At(end) == '.' && !s.endsValue(end) {
		return 0
	}
	_, err := netip.ParseAddr(s.S[i:end])
	if err != nil || s.Has(i, "127.0.") || s.S[i] == '0' || s.Has(i, "255.255.") {
		return 0
	}
	// 1.2.3.4 is as likely a version or a heading, and 10.0.0.0 is a network.
	if end-i == len("1.2.3.4") && !s.cued(cueIP, near) || strings.HasSuffix(s.S[i:end], ".0.0") {
		return 0
	}
	return s.emit(IP, "ipv4", i, end)
}

func inIPv6(c byte) bool { return classes[c]&(hexDigit|dot) != 0 || c == ':' }

func (s *scanner) ipv6(i int) int {
	const longest = 45
	end := i
	for end-i <= longest && inIPv6(s.At(end)) {
		end++
	}
	if classes[s.At(end)]&wordByte != 0 {
		return 0
	}
	text := strings.TrimRight(s.S[i:end], ".")
	if !strings.HasSuffix(text, "::") {
		text = strings.TrimSuffix(text, ":")
	}
	// Addresses in use start with four digits; a::b and 10::2 are code.
	if strings.IndexByte(text, ':') != 4 && strings.Count(text, ":") < 7 || count(text, digit) == 0 || len(text) < len("fe80::1") {
		return 0
	}
	isBytes := len(text) == len("00:11:22:33:44:55:66:77") && text[2] == ':'
	if _, err := netip.ParseAddr(text); err != nil || isBytes {
		return 0
	}
	return s.emit(IP, "ipv6", i, i+len(text))
}

// schemeMarks follow the scheme of a URL. Some writers of JSON escape each slash.
var schemeMarks = []string{"://", `:\/\/`}

// urlCredentials finds the password in the authority of a URL, which starts at i.
func (s *scanner) urlCredentials(i int) int {
	const longest = 256
	colon, at := 0, 0
	for end := i; end-i < longest; end++ {
		c := s.At(end)
		if classes[c]&alnum != 0 {
			continue
		}
		if classes[c]&valueByte == 0 || c == '/' || c == '[' || (at > 0 || colon == 0) && strings.IndexByte("?#,;", c) >= 0 {
			break
		}
		if c == ':' && colon == 0 {
			colon = end
		} else if c == '@' {
			at = end
		}
	}
	start := colon + 1
	if colon == 0 || colon > at {
		start = i // a token in the user's place
	}
	if at <= start || isPlaceholder(s.S[start:at]) || start == i && !looksRandom(s.S[i:at]) {
		return 0
	}
	return s.emit(Secret, "url-credentials", start, at)
}

func setOf(list string) map[string]bool {
	set := map[string]bool{}
	for member := range strings.FieldsSeq(list) {
		set[member] = true
	}
	return set
}
