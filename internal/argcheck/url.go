package argcheck

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
)

// URL keeps an http or https address on listed hosts.
type URL struct {
	// Hosts are exact names, or "*.name" for all below it, each with a port if
	// that is not the scheme's own.
	Hosts []string `json:"hosts"`
}

var hostName = regexp.MustCompile(`^(?:[a-z0-9_-]+(?:\.[a-z0-9_-]+)*|\[[0-9a-f:]+\])(?::[0-9]+)?$`)

func (u *URL) validate() error {
	if len(u.Hosts) == 0 {
		return errors.New("list at least one host")
	}
	for _, host := range u.Hosts {
		if !hostName.MatchString(strings.TrimPrefix(host, "*.")) {
			return fmt.Errorf("%q is not a host; write it in lower-case ASCII with no scheme or path, as in api.example.com or *.example.com", host)
		}
	}
	return nil
}

func (u *URL) check(value string) error {
	parsed, err := url.Parse(value)
	// Parsers disagree on backslashes, spaces and user names, and so on the host.
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.User != nil ||
		strings.ContainsFunc(value, func(r rune) bool { return isControl(r) || r == ' ' || r == '\\' }) {
		return errors.New("must be a plain http or https URL with no user name")
	}
	ownPort := ":443"
	if parsed.Scheme == "http" {
		ownPort = ":80"
	}
	// Only ASCII may be lowered: the Kelvin sign would become a k.
	if host := strings.ToLower(parsed.Host); len(host) == len(parsed.Host) && hostName.MatchString(host) {
		host = strings.TrimSuffix(host, ownPort)
		for _, listed := range u.Hosts {
			listed = strings.TrimSuffix(listed, ownPort)
			if parent, wild := strings.CutPrefix(listed, "*"); host == listed || wild && strings.HasSuffix(host, parent) {
				return nil
			}
		}
	}
	return fmt.Errorf("must be a URL on %s", strings.Join(u.Hosts, ", "))
}

// Check says why an address is not on one of the hosts.
func (u *URL) Check(address string) error { return u.check(address) }
