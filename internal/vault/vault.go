// Package vault holds the secrets that keep content off the disk: the
// instance's key for digests, and a key for each user that their content is
// sealed under. Destroying a user's key erases the content and leaves the proofs.
package vault

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/interlock-guard/interlock/internal/bus"
)

const (
	rootSubject = "vault.root"
	cachedUsers = 32768
)

// Vault reads and makes keys on the VAULT stream.
type Vault struct {
	// Root is the instance's key. Digests are made under a tenant's: see [Key.Tenant].
	Root Key
	// Current, if set, fails unless this process has heard of every erasure.
	Current func(context.Context) error

	bus   *bus.Bus
	users *lru.Cache[string, *Sealer]

	forgetting sync.Mutex
	forgotten  atomic.Uint64
}

// Open reads the instance's key, which the first caller makes.
func Open(ctx context.Context, b *bus.Bus) (*Vault, error) {
	users, err := lru.New[string, *Sealer](cachedUsers)
	if err != nil {
		return nil, err
	}
	v := &Vault{bus: b, users: users}
	if v.Root, err = v.readOrMake(ctx, rootSubject); err != nil {
		return nil, err
	}
	return v, nil
}

// Sealer returns a user's sealer, and makes the key of a new user.
func (v *Vault) Sealer(ctx context.Context, userRef string) (*Sealer, error) {
	return v.cached(ctx, userRef, func() (Key, bool, error) {
		key, err := v.readOrMake(ctx, userSubject(userRef))
		return key, true, err
	})
}

// Opener returns the sealer of a user for reading, or nil if they have no key.
func (v *Vault) Opener(ctx context.Context, userRef string) (*Sealer, error) {
	return v.cached(ctx, userRef, func() (Key, bool, error) { return v.read(ctx, userSubject(userRef)) })
}

func userSubject(userRef string) string { return "vault.user." + userRef }

func (v *Vault) read(ctx context.Context, subject string) (key Key, found bool, err error) {
	stored, err := v.bus.Last(ctx, bus.Vault, subject)
	if err != nil || stored.Seq == 0 {
		return key, false, err
	}
	if len(stored.Data) != len(key) {
		return key, false, fmt.Errorf("the key at %s is damaged", subject)
	}
	return Key(stored.Data), true, nil
}

func (v *Vault) readOrMake(ctx context.Context, subject string) (Key, error) {
	for {
		key, found, err := v.read(ctx, subject)
		if err != nil || found {
			return key, err
		}
		rand.Read(key[:])
		if _, err = v.bus.Append(ctx, bus.Expecting(subject, 0, key[:])); !errors.Is(err, bus.ErrConflict) {
			return key, err
		}
	}
}
