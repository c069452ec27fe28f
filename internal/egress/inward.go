package egress

import (
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

var (
	// Browsers take "http:host" and "http:\\host", and some clients nest schemes.
	schemes = regexp.MustCompile(`^(?:(?:[a-z][a-z0-9+.-]*:)+[/\\]+|(?:https?|wss?|ftp):|[/\\]{2,})`)
	// localSchemes name no host, because they stay on the machine.
	localSchemes = regexp.MustCompile(`^(?:[a-z][a-z0-9+.-]*:)*(?:file|unix|https?\+unix):`)
	ignored      = strings.NewReplacer("\t", "", "\n", "", "\r", "")
)

// Inward reports whether a URL or a bare host leads to a private, loopback,
// link-local or metadata address, in the reading of any common client. It is for
// an address that someone else will fetch. It resolves nothing: a question to
// DNS would itself carry out whatever a model had put in the name.
func Inward(target string) bool {
	target = ignored.Replace(strings.ToLower(strings.TrimFunc(target, func(r rune) bool { return r <= ' ' })))
	if localSchemes.MatchString(target) {
		return true
	}
	rest := target[len(schemes.FindString(target)):]
	// Clients disagree on whether a backslash or a space ends the host of a URL.
	readings := []string{"/?#", `/?#\`}
	if rest != target {
		readings = append(readings, `/?#\ `)
	}
	for _, ends := range readings {
		host := hostIn(rest, ends)
		// A name of one label is found through the machine's own search domains.
		oneLabel := rest != target && host != "" && !strings.ContainsAny(fold(host), ".:") && !isLegacy(fold(host))
		if oneLabel || slices.ContainsFunc([]string{host, hostIn(target, ends)}, innerHost) {
			return true
		}
	}
	return false
}

// hostIn takes the host from the start of text, up to any of ends.
func hostIn(text, ends string) string {
	if end := strings.IndexAny(text, ends); end >= 0 {
		text = text[:end]
	}
	text = text[strings.LastIndexByte(text, '@')+1:]
	if plain, err := url.PathUnescape(text); err == nil {
		text = plain
	}
	if _, err := netip.ParseAddr(text); err == nil {
		return text
	}
	end := ":"
	if strings.HasPrefix(text, "[") {
		text, end = text[1:], "]"
	}
	host, _, _ := strings.Cut(text, end)
	return host
}

func isLegacy(host string) bool {
	_, ok := parseLegacy(host)
	return ok
}
