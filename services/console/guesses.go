package console

import (
	"hash/maphash"
	"net/netip"
	"time"

	"golang.org/x/time/rate"
)

// An address may try this many wrong keys at once, and then one at a time.
const (
	maxGuesses = 20
	guessEvery = 3 * time.Second
)

// guesses paces wrong keys by address. Addresses share a fixed number of
// limiters, so a flood of them takes no memory.
type guesses struct {
	seed     maphash.Seed
	limiters [4096]*rate.Limiter
}

func newGuesses() *guesses {
	g := &guesses{seed: maphash.MakeSeed()}
	for i := range g.limiters {
		g.limiters[i] = rate.NewLimiter(rate.Every(guessEvery), maxGuesses)
	}
	return g
}

// of finds a connection's limiter. One IPv6 customer has a whole /64.
func (g *guesses) of(remote string) *rate.Limiter {
	from, _ := netip.ParseAddrPort(remote) // all that have no address share one
	addr := from.Addr().Unmap()
	network, _ := addr.Prefix(min(addr.BitLen(), 64))
	return g.limiters[maphash.Comparable(g.seed, network)%uint64(len(g.limiters))]
}
