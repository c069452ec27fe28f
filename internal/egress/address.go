package egress

import (
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"code.dny.dev/ssrf"
	"golang.org/x/net/idna"
)

// guardian knows the special-purpose ranges. Azure keeps its host agent outside them.
var guardian = ssrf.New(ssrf.WithDeniedV4Prefixes(netip.MustParsePrefix("168.63.129.16/32")))

// innerNames are the names, and ends of names, that never belong to a public host.
var innerNames = []string{
	"localhost", "localdomain", "ip6-localhost", "ip6-loopback", "local", "internal", "home.arpa", "svc",
	"metadata", "metadata.goog", "instance-data",
	// These exist to give a public name to an inner address.
	"nip.io", "sslip.io", "xip.io", "localtest.me", "lvh.me",
}

// Public reports whether an address is on the public internet.
func Public(address netip.Addr) bool {
	return address.IsValid() && address.Zone() == "" && guardian.SafeAddr(address.Unmap()) == nil
}

// innerHost reports whether a host is, by its spelling alone, not a public one.
func innerHost(host string) bool {
	host = fold(host)
	if address, err := netip.ParseAddr(host); err == nil {
		return !Public(address)
	}
	if address, ok := parseLegacy(host); ok {
		return !Public(address)
	}
	return slices.ContainsFunc(innerNames, func(name string) bool { return host == name || strings.HasSuffix(host, "."+name) })
}

// fold spells full-width letters and dots plainly, as browsers and curl do.
func fold(host string) string {
	// The error is about rules for registering a name; the folding is done anyway.
	folded, _ := idna.Lookup.ToUnicode(host)
	return strings.TrimRight(strings.ToLower(folded), ".")
}

// parseLegacy reads an IPv4 address as inet_aton does: one to four numbers in
// decimal, octal or hexadecimal, of which the last fills the bytes that are left.
func parseLegacy(host string) (netip.Addr, bool) {
	parts := strings.SplitN(host, ".", 4)
	var bytes [4]byte
	for i, part := range parts {
		if part == "0x" {
			part = "0"
		}
		n, err := strconv.ParseUint(part, 0, 64)
		if err != nil {
			return netip.Addr{}, false
		}
		last := i
		if i == len(parts)-1 {
			last = 3
		}
		for ; last >= i; last, n = last-1, n>>8 {
			bytes[last] = byte(n)
		}
	}
	return netip.AddrFrom4(bytes), true
}

// origin is the scheme, host and port of an address, in one spelling.
func origin(u *url.URL) string { return u.Scheme + "://" + hostOf(u) }

// hostOf is the host, with its port if that is not the scheme's own.
func hostOf(u *url.URL) string {
	ownPort := ":443"
	if u.Scheme == "http" {
		ownPort = ":80"
	}
	return strings.TrimSuffix(strings.ToLower(u.Host), ownPort)
}
