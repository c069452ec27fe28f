package audit

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"

	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/proof"
)

// The trees are spread over 256 subjects, so that one atomic batch can hold
// those of any number of tenants.
const groveSubjects = "audit.trees."

// grove is the trees on one subject, as of the last batch that grew one.
type grove struct {
	Batch uint64                 `json:"batch"`
	Trees map[string]*proof.Tree `json:"trees"`
}

func groveOf(tenant string) string { return groveSubjects + bus.HomeOf(tenant).Token[:2] }

func decodeGrove(stored bus.Stored) (*grove, error) {
	g := &grove{Trees: map[string]*proof.Tree{}}
	if stored.Seq == 0 {
		return g, nil
	}
	if err := json.Unmarshal(stored.Data, g); err != nil {
		return nil, fmt.Errorf("read %s: %w", stored.Subject, err)
	}
	return g, nil
}

// forest is the trees as they stood after one batch, read as they are needed.
type forest struct {
	bus    *bus.Bus
	batch  uint64
	groves map[string]*grove
	trees  map[string]*proof.Tree
}

func newForest(b *bus.Bus, batch uint64) *forest {
	return &forest{bus: b, batch: batch, groves: map[string]*grove{}, trees: map[string]*proof.Tree{}}
}

// grow returns a tenant's tree, to append to.
func (f *forest) grow(ctx context.Context, tenant string) (*proof.Tree, error) {
	if tree := f.trees[tenant]; tree != nil {
		return tree, nil
	}
	subject := groveOf(tenant)
	g := f.groves[subject]
	if g == nil {
		stored, err := f.bus.Last(ctx, bus.Audit, subject)
		if err != nil {
			return nil, err
		}
		if g, err = decodeGrove(stored); err != nil {
			return nil, err
		}
		if g.Batch > f.batch {
			return nil, bus.ErrConflict
		}
		f.groves[subject] = g
	}
	if g.Trees[tenant] == nil {
		g.Trees[tenant] = &proof.Tree{}
	}
	f.trees[tenant] = g.Trees[tenant]
	return f.trees[tenant], nil
}

// messages store what grew, as of a batch.
func (f *forest) messages(batch uint64) ([]*nats.Msg, error) {
	var msgs []*nats.Msg
	for subject, g := range f.groves {
		g.Batch = batch
		data, err := json.Marshal(g)
		if err != nil {
			return nil, err
		}
		msgs = append(msgs, &nats.Msg{Subject: subject, Data: data})
	}
	return msgs, nil
}

// settledTree returns a tenant's tree over the records that the lake holds.
func settledTree(ctx context.Context, b *bus.Bus, tenant string) (*proof.Tree, error) {
	return newForest(b, math.MaxUint64).grow(ctx, tenant)
}

// tenants returns the given one, or for "" all that have a record.
func tenants(ctx context.Context, b *bus.Bus, only string) ([]string, error) {
	if only != "" {
		return []string{only}, nil
	}
	all := map[string]*proof.Tree{}
	err := b.Scan(ctx, bus.Audit, groveSubjects+"*", 0, func(stored bus.Stored) error {
		g, err := decodeGrove(stored)
		if err == nil {
			maps.Copy(all, g.Trees)
		}
		return err
	})
	return slices.Sorted(maps.Keys(all)), err
}
