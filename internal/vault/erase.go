package vault

import (
	"context"
	"fmt"

	"github.com/interlock-guard/interlock/internal/bus"
)

// Destroy overwrites a user's key in the bus's files. Every process must then
// [Vault.Forget] it. A user who comes back gets a new one.
func (v *Vault) Destroy(ctx context.Context, userRef string) error {
	stored, err := v.bus.Last(ctx, bus.Vault, userSubject(userRef))
	if err != nil || stored.Seq == 0 {
		return err
	}
	stream, err := v.bus.JS.Stream(ctx, bus.Vault)
	if err != nil {
		return err
	}
	if err := stream.SecureDeleteMsg(ctx, stored.Seq); err != nil {
		// Another replica may have been first.
		if now, readErr := v.bus.Last(ctx, bus.Vault, userSubject(userRef)); readErr != nil || now.Seq == stored.Seq {
			return fmt.Errorf("destroy a user's key: %w", err)
		}
	}
	v.Forget(userRef)
	return nil
}

// Forget drops a user's key from this process's cache.
func (v *Vault) Forget(userRef string) {
	v.forgetting.Lock()
	defer v.forgetting.Unlock()
	v.forgotten.Add(1)
	v.users.Remove(userRef)
}

// cached returns a user's sealer from the cache or from load; nil if there is no key.
func (v *Vault) cached(ctx context.Context, userRef string, load func() (Key, bool, error)) (*Sealer, error) {
	if v.Current != nil {
		if err := v.Current(ctx); err != nil {
			return nil, err
		}
	}
	if s, ok := v.users.Get(userRef); ok {
		return s, nil
	}
	before := v.forgotten.Load()
	key, found, err := load()
	if err != nil || !found {
		return nil, err
	}
	s := NewSealer(key)
	v.forgetting.Lock()
	defer v.forgetting.Unlock()
	// A key that was read before an erasure must not enter the cache after it.
	if v.forgotten.Load() == before {
		v.users.Add(userRef, s)
	}
	return s, nil
}
