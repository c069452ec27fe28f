package vault

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"io"
)

// Key is a secret for keyed digests. Without it, a digest of a short value
// cannot be undone by guessing.
type Key [32]byte

// Derive gives the key for one purpose.
func (k Key) Derive(purpose string, parts ...string) Key {
	mac := hmac.New(sha256.New, k[:])
	var size [4]byte
	write := func(part string) {
		binary.BigEndian.PutUint32(size[:], uint32(len(part)))
		mac.Write(size[:])
		_, _ = io.WriteString(mac, part)
	}
	write(purpose)
	for _, part := range parts {
		write(part)
	}
	return Key(mac.Sum(nil))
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
