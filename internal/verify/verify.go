// Package verify checks a lake against its signed checkpoints. It needs only
// read access and a public key, and its memory does not grow with the records.
package verify

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/lake"
	"github.com/interlock-guard/interlock/internal/proof"
)

// Options hold all that is trusted. None of it may come from the lake.
type Options struct {
	Keys proof.Keys
	// Anchors are checkpoints that the lake must hold and extend. Without a
	// recent one, nothing shows that a tail or a tenant was removed whole.
	Anchors []proof.Checkpoint
	// Marker gives a tenant's secret. Only the audit service has it.
	Marker func(tenant string) *proof.Marker

	// Tenant limits the check to one tenant.
	Tenant string
	// Progress, if set, is called now and then. Its error ends the check.
	Progress func(api.Verification) error
}

// Run checks the lake. An error means that it could not.
func Run(ctx context.Context, l *lake.Lake, opts Options) (api.Verification, error) {
	v := &verifier{lake: l, Options: opts, report: api.Verification{Time: time.Now().UTC()}}
	if err := v.run(ctx); err != nil {
		return api.Verification{}, err
	}
	if r := v.report; opts.Tenant != "" && r.Records+r.Unproven+r.Checkpoints == 0 && len(r.Faults) == 0 {
		// A name that was mistyped must not pass for a tenant that is intact.
		return api.Verification{}, api.Errorf(http.StatusNotFound, "the lake holds nothing of the tenant %q", opts.Tenant)
	}
	v.report.Done, v.report.Intact = true, len(v.report.Faults) == 0
	return v.report, nil
}

type verifier struct {
	Options
	lake   *lake.Lake
	report api.Verification
}

func (v *verifier) run(ctx context.Context) error {
	missing, err := v.lake.Missing(ctx)
	if err != nil {
		return err
	}
	if len(missing) > 0 {
		detail := "missing from the database interlock, or no longer stored there: " + strings.Join(missing, ", ")
		if len(v.Anchors) == 0 {
			return errors.New(detail)
		}
		v.report.Faults = []api.Fault{{Kind: api.FaultTable, Detail: detail}}
		return nil
	}
	anchors := map[string][]proof.Checkpoint{}
	tenants := []string{v.Tenant}
	if v.Tenant == "" {
		if tenants, err = v.lake.Tenants(ctx); err != nil {
			return err
		}
	}
	for _, c := range v.Anchors {
		anchors[c.Tenant] = append(anchors[c.Tenant], c)
		if v.Tenant == "" {
			tenants = append(tenants, c.Tenant)
		}
	}
	slices.Sort(tenants)
	for _, tenant := range slices.Compact(tenants) {
		if err := v.tenant(ctx, tenant, anchors[tenant]); err != nil {
			return err
		}
	}
	return nil
}

func (v *verifier) tenant(ctx context.Context, tenant string, anchors []proof.Checkpoint) error {
	before := v.report
	chain, err := ReadChain(ctx, v.lake, tenant, v.Keys, anchors)
	if err != nil {
		return err
	}
	fault, err := v.records(ctx, chain)
	if err != nil {
		return err
	}
	if fault != nil {
		// Retention may have signed and deleted while the rows were being read.
		now, err := ReadChain(ctx, v.lake, tenant, v.Keys, anchors)
		if err != nil {
			return err
		}
		if now.Head.Number > chain.Head.Number && !now.Head.Equal(chain.Head.Retention) {
			v.report = before
			return v.tenant(ctx, tenant, append(anchors, now.Head))
		}
	}
	for _, f := range []*api.Fault{fault, chain.Fault} {
		if f != nil {
			f.Tenant = tenant
			v.report.Faults = append(v.report.Faults, *f)
		}
	}
	v.report.Tenants++
	v.report.Checkpoints += chain.length
	return v.progress()
}

// records returns the first fault in a tenant's rows, or else in their rollup.
func (v *verifier) records(ctx context.Context, chain *Chain) (*api.Fault, error) {
	head := chain.Head
	w := &walk{verifier: v, head: head, roots: chain.roots, tree: head.Dropped.Clone(), proven: head.Dropped.Size}
	if v.Marker != nil {
		w.marker = v.Marker(head.Tenant)
	}
	err := w.run(ctx)
	if bad, ok := errors.AsType[*badRow](err); ok {
		if bad.named {
			bad.Record, err = v.lake.RecordID(ctx, head.Tenant, *bad.Seq)
			return &bad.Fault, err
		}
		return &bad.Fault, nil
	}
	if err != nil {
		return nil, err
	}

	var from time.Time
	if head.Dropped.Size > 0 {
		from = head.DroppedBefore.Add(2 * time.Hour) // past the hour that was cut, on clocks that may differ
	}
	agrees, err := v.lake.RollupAgrees(ctx, head.Tenant, from, w.signedBatch, rand.Uint64())
	if err != nil || agrees {
		return nil, err
	}
	return &api.Fault{Kind: api.FaultRollup, Detail: "the counts in the table rollup are not those of the records"}, nil
}

func (v *verifier) progress() error {
	if v.Progress == nil {
		return nil
	}
	if err := v.Progress(v.report); err != nil {
		return fmt.Errorf("report progress: %w", err)
	}
	return nil
}
