package config

import (
	"net/netip"
	"slices"
)

// Blocks reports whether a connection's own address is refused. A header could
// say anything.
func (c *Config) Blocks(remote string) bool {
	if len(c.Blocklist) == 0 {
		return false
	}
	from, err := netip.ParseAddrPort(remote)
	return err != nil || slices.ContainsFunc(c.Blocklist, func(n Network) bool { return n.Contains(from.Addr().Unmap().WithZone("")) })
}
