package control

import (
	"context"
	"encoding/hex"
	"errors"
	"slices"
	"time"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/journal"
	"github.com/interlock-guard/interlock/internal/kill"
	"github.com/interlock-guard/interlock/internal/ledger"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/session"
)

// A breaker is part of its session's state on LOG, and not an act on CONTROL:
// attackers trip them, and must not be able to fill the stream that kills need.

func (c control) trippedBreakers(ctx context.Context, caller api.Caller) ([]kill.Switch, error) {
	entries, err := c.Journal.List(ctx, caller.Tenant, session.BreakerKey("*"))
	var tripped []kill.Switch
	for _, entry := range entries {
		breaker, err := ledger.Decode[kill.Switch](entry, nil)
		if err != nil {
			return nil, err
		}
		if breaker.Active(time.Now()) {
			tripped = append(tripped, *breaker)
		}
	}
	slices.SortFunc(tripped, func(a, b kill.Switch) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return tripped, err
}

func (c control) liftBreaker(ctx context.Context, caller api.Caller, token string) (api.Flipped, error) {
	// The token goes into a subject.
	if digest, err := hex.DecodeString(token); err != nil || len(digest) != 16 {
		return api.Flipped{}, errNoSwitch
	}
	key := session.BreakerKey(token)
	breaker, err := ledger.Decode[kill.Switch](c.Journal.Find(ctx, caller.Tenant, key))
	if err != nil {
		return api.Flipped{}, err
	}
	if breaker == nil || !breaker.Active(time.Now()) {
		return api.Flipped{}, errNoSwitch
	}
	err = c.Journal.Update(ctx, bus.HomeOf(breaker.Tenant), func(txn *journal.Txn) error {
		if _, err := txn.Session(token); err != nil {
			return err
		}
		if _, err := txn.Get(key); err != nil {
			return err
		}
		breaker.ExpiresAt = time.Now().UTC()
		meta := c.switchRecord(caller, record.TypeResume, *breaker)
		return errors.Join(ledger.Store(txn, key, breaker), txn.Append(&meta, &session.Change{Breaker: &session.Breaker{}}, nil))
	})
	return api.Flipped{Switch: *breaker}, err
}
