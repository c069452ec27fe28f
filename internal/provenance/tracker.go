package provenance

import (
	"encoding/binary"

	"github.com/dchest/siphash"
)

// Tracker reads one session's state under one policy. It is cheap to make, and
// its methods change nothing.
type Tracker struct {
	// Key is the tenant's. Digests use its first half.
	Key [32]byte
	// TrustedDomains need no other origin, nor do their subdomains.
	TrustedDomains []string
	// State must not be nil.
	State *State
}

// A space keeps digests of the same text apart when they mean different things.
type space byte

const (
	valueSpace   space = 'v' // a whole value
	pairSpace    space = 'p' // two words in a row
	numberSpace  space = 'n' // a short number and the word before it
	groupedSpace space = 'g' // a phone or account number without its spacing
	contactSpace space = 'c'
	linkSpace    space = 'l' // a link that may be read
	phraseSpace  space = 'w' // four words in a row
	privateSpace space = 's'
)

// digest is SipHash, which is made for inputs as short as a word.
func (t *Tracker) digest(s space, parts ...string) uint64 {
	var stack [128]byte
	buf := append(stack[:0], byte(s))
	for _, part := range parts {
		buf = append(append(buf, part...), 0)
	}
	return siphash.Hash(binary.LittleEndian.Uint64(t.Key[:]), binary.LittleEndian.Uint64(t.Key[8:]), buf)
}

// short is a digest as the table of untrusted text keeps it.
func (t *Tracker) short(s space, parts ...string) uint64 {
	return uint64(uint32(t.digest(s, parts...)))
}

func (t Tracker) table(id tableID) *table { return &t.State.tables[id] }
