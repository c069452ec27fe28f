package provenance

import (
	"net/mail"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/interlock-guard/interlock/internal/normal"
)

// The longest values that can be trusted, in bytes.
const (
	maxIdentifier = 254
	maxLink       = 4096
)

// canonical returns the form in which two spellings of a target are equal. It
// ignores case, http or https and "www.", and never folds look-alike letters:
// those are what it has to tell apart.
func canonical(value string) string {
	value = lower(strings.Trim(value, " "))
	if rest, ok := strings.CutPrefix(value, "mailto:"); ok && strings.Contains(rest, "@") {
		return rest
	}
	for _, scheme := range [...]string{"https://", "http://"} {
		if rest, ok := strings.CutPrefix(value, scheme); ok {
			// Without its scheme, http://bob would equal a word and http://a@b.example an address.
			if host := authority(rest); !strings.Contains(host, ".") || strings.Contains(host, "@") {
				return value
			}
			value = rest
			break
		}
	}
	host := authority(value)
	if strings.Contains(host, ".") && !strings.Contains(host, "@") {
		if strings.HasPrefix(host, "www.") && strings.Contains(host[4:], ".") {
			value = value[4:]
		}
		return strings.TrimSuffix(value, "/")
	}
	if len(value) > 1 && (value[0] == '#' || value[0] == '@') && !strings.Contains(value, ".") {
		return value[1:] // a channel, a handle or a ticket's number
	}
	return value
}

// lower is strings.ToLower, except that the Kelvin sign does not become a k.
func lower(s string) string {
	if isASCII(s) {
		return strings.ToLower(s)
	}
	return strings.Map(func(r rune) rune {
		if l := unicode.ToLower(r); l >= utf8.RuneSelf || r < utf8.RuneSelf {
			return l
		}
		return r
	}, s)
}

func isASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// authority returns what precedes the path of a link that has no scheme.
func authority(link string) string {
	for i := range len(link) {
		if c := link[i]; c == '/' || c == '?' || c == '#' {
			return link[:i]
		}
	}
	return link
}

// isIdentifier reports whether value is one name, and so cannot be a sentence.
func isIdentifier(value string) bool {
	limit := maxIdentifier
	if strings.Contains(value, "://") {
		limit = maxLink
	}
	return value != "" && len(value) <= limit && !strings.ContainsFunc(value, func(r rune) bool {
		return r <= ' ' || r >= utf8.RuneSelf && !isWordRune(r) && !isUnspaced(r)
	})
}

// grouped returns the canonical form of a phone or account number, which people
// write in groups, and "" for any other value.
func grouped(value string) string {
	if len(value) < 7 || len(value) > 48 {
		return ""
	}
	isPhone := strings.Trim(value, "0123456789 +-()") == ""
	isIBAN := isDigit(value[2]) && isDigit(value[3]) && !isDigit(value[0]) && iban.MatchString(value)
	if !isPhone && !isIBAN {
		return ""
	}
	if number := bare(value); len(number) >= 7 {
		return number
	}
	return ""
}

var iban = regexp.MustCompile(`^[A-Za-z]{2}[0-9]{2}( ?[A-Za-z0-9]){11,30}$`)

// mailboxes splits "Li <li@x.example>, bo@x.example" into its addresses. Any
// other value, and any that mail servers might read in two ways, stays whole.
func mailboxes(value string) []string {
	whole := []string{value}
	if !strings.Contains(value, "@") || !strings.ContainsAny(value, "<,;") || strings.ContainsAny(value, "\r\n") {
		return whole
	}
	list, err := mail.ParseAddressList(strings.ReplaceAll(value, ";", ","))
	if err != nil || len(list) != strings.Count(value, "@") {
		return whole
	}
	addresses := make([]string, len(list))
	for i, box := range list {
		if addresses[i] = box.Address; !strings.Contains(value, box.Address) {
			return whole
		}
	}
	return addresses
}

// hostOf returns the host that an address or a web link leads to, or "" unless
// every reader would agree on it.
func hostOf(value string) string {
	value = canonical(value)
	if !isIdentifier("http://"+value) || strings.Contains(value, `\`) {
		return ""
	}
	if local, domain, ok := strings.Cut(value, "@"); ok && authority(local) == local {
		// "%", "!" and quotes can route mail on to another host.
		if local == "" || strings.ContainsFunc(local, func(r rune) bool { return !isWordRune(r) && !strings.ContainsRune("._-+'", r) }) {
			return ""
		}
		return plainHost(domain)
	}
	host, port, ok := strings.Cut(authority(value), ":")
	if ok && !isNumber(port) {
		return ""
	}
	return plainHost(host)
}

func plainHost(host string) string {
	if strings.ContainsFunc(host, func(r rune) bool { return !isWordRune(r) && !isUnspaced(r) && r != '.' && r != '-' }) {
		return ""
	}
	return strings.TrimSuffix(host, ".")
}

// atTrustedDomain reports whether an address or a link stays within the trusted
// domains, along with any link that it could redirect to.
func (t Tracker) atTrustedDomain(value string) bool {
	if !t.trustsHost(hostOf(value)) {
		return false
	}
	value = canonical(value)
	for tail := range readings(value[len(authority(value)):], normal.Escaped) {
		if t.leadsElsewhere(strings.ReplaceAll(tail, `\`, "/")) {
			return false
		}
	}
	return true
}

// leadsElsewhere looks for another host in a link's path and query: the goal of
// a redirect, or the domain if the whole is taken for an e-mail address.
func (t Tracker) leadsElsewhere(tail string) bool {
	for _, rest := range strings.Split(tail, "//")[1:] {
		if host, _, _ := strings.Cut(authority(rest), "&"); !t.trustsHost(hostOf(host)) {
			return true
		}
	}
	for _, rest := range strings.Split(tail, "@")[1:] {
		if host, _, _ := strings.Cut(authority(rest), "&"); strings.Contains(host, ".") && !t.trustsHost(hostOf(host)) {
			return true
		}
	}
	_, query, _ := strings.Cut(tail, "?")
	for part := range strings.FieldsFuncSeq(query, func(r rune) bool { return strings.ContainsRune("?&=#", r) }) {
		for tok := range tokens(part) {
			// One that is still escaped is judged in the next reading.
			if tok.kind == link && !strings.Contains(tok.text, "%") && !t.trustsHost(hostOf(tok.text)) {
				return true
			}
		}
	}
	return false
}

func (t Tracker) trustsHost(host string) bool {
	for _, domain := range t.TrustedDomains {
		if rest, ok := strings.CutSuffix(host, lower(domain)); ok && domain != "" && (rest == "" || strings.HasSuffix(rest, ".")) {
			return true
		}
	}
	return false
}
