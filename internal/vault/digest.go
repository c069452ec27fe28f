package vault

import (
	"encoding/binary"
	"encoding/hex"

	"golang.org/x/crypto/blake2b"
)

// Key is a secret for keyed digests. Without it, a digest of a short value
// cannot be undone by guessing.
type Key [32]byte

// Derive gives the key for one purpose. It is BLAKE2b of the key and the parts,
// each with its length; unlike SHA-256, that is a MAC with no HMAC around it.
func (k Key) Derive(purpose string, parts ...string) Key {
	var stack [256]byte
	message := appendPart(append(stack[:0], k[:]...), purpose)
	for _, part := range parts {
		message = appendPart(message, part)
	}
	return blake2b.Sum256(message)
}

func appendPart(message []byte, part string) []byte {
	return append(binary.BigEndian.AppendUint32(message, uint32(len(part))), part...)
}

// Digest is 32 hex digits that stand for the parts. It is safe in a subject.
func (k Key) Digest(purpose string, parts ...string) string {
	sum := k.Derive(purpose, parts...)
	return hex.EncodeToString(sum[:16])
}

// Short is a 64-bit digest, for telling apart the things of one user or session.
func (k Key) Short(purpose string, parts ...string) string {
	sum := k.Derive(purpose, parts...)
	return hex.EncodeToString(sum[:8])
}

// Tenant gives a tenant's key from the instance's.
func (k Key) Tenant(name string) Key { return k.Derive("tenant", name) }

// UserRef is the pseudonym of a user, under the tenant's key.
func (k Key) UserRef(user string) string { return k.Digest("user", user) }

// Value stands for an address, a link or an id on record, under the tenant's key.
func (k Key) Value(value string) string { return k.Short("value", value) }

// Session stands for a session in a subject, under the tenant's key.
func (k Key) Session(id string) string { return k.Digest("session", id) }
