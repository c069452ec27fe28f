package audit

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/interlock-guard/interlock/internal/duration"
	"github.com/interlock-guard/interlock/internal/proof"
	"github.com/interlock-guard/interlock/internal/verify"
)

func (s *service) retainOnTimer(ctx context.Context) {
	for wait := time.Minute; sleep(ctx, wait); wait = time.Hour {
		if err := s.retain(ctx, time.Now()); err != nil && ctx.Err() == nil {
			slog.Error("retention did not finish, and runs again in an hour", "error", err)
		}
	}
}

// retain deletes what is past its time.
func (s *service) retain(ctx context.Context, now time.Time) error {
	names, err := tenants(ctx, s.Bus, "")
	for _, tenant := range names {
		if failed := s.retainTenant(ctx, tenant, now); failed != nil {
			err = errors.Join(err, fmt.Errorf("tenant %q: %w", tenant, failed))
		}
	}
	return err
}

// retainTenant signs first and deletes second. A crash between the two leaves
// more than the checkpoint requires, which the next run deletes.
func (s *service) retainTenant(ctx context.Context, tenant string, now time.Time) error {
	last, _, err := s.notary.newest(ctx, tenant)
	if err != nil || last.Number == 0 {
		return err
	}
	signer, trusted, err := s.notary.keys.current(ctx)
	if err != nil {
		return err
	}
	wanted := last.Retention
	for risk, keep := range []duration.Duration{s.Config.KeepLow, s.Config.KeepMedium, s.Config.KeepHigh} {
		if before := cutoff(now, keep); before.After(wanted.Expired[risk]) {
			wanted.Expired[risk] = before
		}
	}
	if before := cutoff(now, s.Config.KeepRecords); before.After(last.DroppedBefore) {
		if err := s.dropBefore(ctx, before, last, trusted, &wanted); err != nil {
			return err
		}
	}
	content, rows, err := s.lake.Due(ctx, tenant, wanted)
	if err != nil || !content && !rows {
		return err
	}

	signed, _, err := s.notary.sign(ctx, signer, tenant, func(newest proof.Checkpoint, next *proof.Checkpoint) bool {
		next.Retention = wanted
		// If another replica has moved it meanwhile, its word stands.
		return newest.Equal(last.Retention) && !newest.Equal(wanted)
	})
	if err != nil {
		return err
	}
	if err := s.sink.flush(ctx); err != nil {
		return err
	}
	return s.lake.Expire(ctx, signed)
}

// dropBefore moves the dropped prefix to a tree that was signed before a time.
// The age of the rows themselves is not asked: whoever could backdate them
// would get them deleted under a signature.
func (s *service) dropBefore(ctx context.Context, before time.Time, last proof.Checkpoint, trusted proof.Keys, r *proof.Retention) error {
	chain, err := verify.ReadChain(ctx, s.lake, last.Tenant, trusted, nil)
	if err != nil {
		return err
	}
	old := chain.Before(before)
	if old.Size <= r.Dropped.Size || chain.Head.Instance != last.Instance {
		return nil
	}
	r.Dropped, err = s.lake.Hashes(ctx, last).Tree(old)
	r.DroppedBefore = old.Time.Add(time.Second)
	return err
}

// cutoff moves in steps of up to a day, since each step rewrites parts.
func cutoff(now time.Time, keep duration.Duration) time.Time {
	if keep == 0 {
		return time.Time{}
	}
	step := max(min(time.Duration(keep)/4, 24*time.Hour), time.Second)
	return now.Add(-time.Duration(keep)).Truncate(step).Truncate(time.Second)
}
