package audit

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/time/rate"

	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/node"
	"github.com/interlock-guard/interlock/internal/proof"
	"github.com/interlock-guard/interlock/internal/record"
)

const checkpointSubjects = "control.checkpoint."

// heartbeat is how often the instance's own tree is signed although it has not
// grown, to show that the signer lives.
const heartbeat = time.Hour

// notary signs checkpoints. One counts once it is on CONTROL, where it follows
// the one that it links to by compare-and-set; one that loses is never shown.
type notary struct {
	bus      *bus.Bus
	keys     *keyring
	instance string
	// demand keeps callers who ask for checkpoints from filling CONTROL.
	demand *rate.Limiter
}

func newNotary(n *node.Node) *notary {
	return &notary{
		bus: n.Bus, keys: newKeyring(n), instance: n.Vault.Root.Short("instance"),
		demand: rate.NewLimiter(rate.Every(time.Second), 1000),
	}
}

func checkpointSubject(tenant string) string { return checkpointSubjects + bus.HomeOf(tenant).Token }

// newest returns a tenant's newest checkpoint, with number 0 if it has none,
// and its sequence on CONTROL.
func (n *notary) newest(ctx context.Context, tenant string) (proof.Checkpoint, uint64, error) {
	stored, err := n.bus.Last(ctx, bus.Control, checkpointSubject(tenant))
	if err != nil || stored.Seq == 0 {
		return proof.Checkpoint{}, 0, err
	}
	c, err := proof.Parse(string(stored.Data))
	if err != nil {
		return c, 0, fmt.Errorf("message %d of CONTROL is %w", stored.Seq, err)
	}
	return c, stored.Seq, nil
}

// signAll signs what is due of one tenant, or of all for "". It returns their
// newest checkpoints, and how many of those it made.
func (n *notary) signAll(ctx context.Context, only string) (newest []proof.Checkpoint, signed int, err error) {
	names, err := tenants(ctx, n.bus, only)
	if err != nil {
		return nil, 0, err
	}
	signer, trusted, err := n.keys.current(ctx)
	if err != nil {
		return nil, 0, err
	}
	for _, tenant := range names {
		c, made, err := n.sign(ctx, signer, tenant, func(last proof.Checkpoint, next *proof.Checkpoint) bool {
			return next.Size > last.Size || trusted.Check(last) != nil ||
				tenant == record.Instance && next.Time.Sub(last.Time) > heartbeat
		})
		if err != nil {
			return nil, signed, err
		}
		if made {
			signed++
		}
		if c.Number > 0 {
			newest = append(newest, c)
		}
	}
	return newest, signed, nil
}

// sign commits a tenant's next checkpoint if due says so, and returns the
// newest. due may amend the retention.
func (n *notary) sign(ctx context.Context, signer *proof.Signer, tenant string, due func(last proof.Checkpoint, next *proof.Checkpoint) bool) (_ proof.Checkpoint, made bool, _ error) {
	for {
		last, seq, err := n.newest(ctx, tenant)
		if err != nil {
			return last, false, err
		}
		// Read second, the tree is at least the one that last signed.
		tree, err := settledTree(ctx, n.bus, tenant)
		if err != nil {
			return last, false, err
		}
		next := proof.Checkpoint{
			Instance: n.instance, Tenant: tenant, Size: tree.Size, Root: tree.Root(),
			Number: last.Number + 1, Time: time.Now(), Retention: last.Retention,
		}
		if last.Number > 0 {
			next.Previous = last.Hash()
			if next.Size < last.Size || next.Size == last.Size && next.Root != last.Root {
				return last, false, fmt.Errorf("the tree of %q on the stream AUDIT does not extend its checkpoint; restore the bus as a whole", tenant)
			}
		}
		if next.Size == 0 || !due(last, &next) {
			return last, false, nil
		}
		if next, err = signer.Sign(next); err != nil {
			return last, false, err
		}
		_, err = n.bus.Append(ctx, bus.Expecting(checkpointSubject(tenant), seq, []byte(next.Note)))
		if err == nil {
			return next, true, nil
		}
		if !errors.Is(err, bus.ErrConflict) {
			return last, false, err
		}
	}
}
