package verify

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/lake"
	"github.com/interlock-guard/interlock/internal/proof"
)

// maxRoots bounds how many checkpoints' roots are compared with the rows. The
// newest proves them all; the others only narrow down where a fault is.
const maxRoots = 1 << 16

// Chain is the authentic part of a tenant's checkpoints. A checkpoint is
// authentic if a trusted key signed it or an authentic one links to it, so the
// present key is enough to check what retired keys signed.
type Chain struct {
	// Head is the newest. With none, it is that of an empty tree.
	Head proof.Checkpoint
	// Fault is the newest break in the chain, if there is one.
	Fault *api.Fault

	length int64
	roots  []root // smallest first
	oldest proof.Checkpoint
}

type root struct {
	number, size int64
	time         int64
	hash         proof.Hash
}

// ReadChain follows the lake's copies from the newest back to the first.
func ReadChain(ctx context.Context, l *lake.Lake, tenant string, keys proof.Keys, anchors []proof.Checkpoint) (*Chain, error) {
	c := &Chain{Head: proof.Checkpoint{Tenant: tenant}}
	unseen := slices.Clone(anchors)
	err := l.Checkpoints(ctx, tenant, func(number int64, note string) error {
		if c.add(number, note, keys) {
			before := len(unseen)
			unseen = slices.DeleteFunc(unseen, func(a proof.Checkpoint) bool { return a.Note == note })
			if len(unseen) < before || number == c.Head.Number || number%(c.Head.Number/maxRoots+1) == 0 {
				c.keep(c.oldest)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if c.oldest.Number > 1 {
		c.fail("checkpoint %d is missing", c.oldest.Number-1)
	}
	for _, anchor := range unseen {
		c.fail("the lake does not hold checkpoint %d of %s, which covers %d records", anchor.Number, anchor.Time.Format(time.RFC3339), anchor.Size)
		if keys.Check(anchor) == nil {
			c.keep(anchor)
			if anchor.Number > c.Head.Number {
				c.Head = anchor
			}
		}
	}
	slices.SortFunc(c.roots, func(a, b root) int { return cmp.Or(cmp.Compare(a.size, b.size), cmp.Compare(a.number, b.number)) })
	return c, nil
}

// add takes the next older copy, and reports whether it is new and authentic.
func (c *Chain) add(number int64, note string, keys proof.Keys) bool {
	if c.length > 0 && note == c.oldest.Note && number == c.oldest.Number {
		return false
	}
	next, err := proof.Parse(note)
	linked := c.length > 0 && number == c.oldest.Number-1
	switch {
	case err != nil || next.Tenant != c.Head.Tenant || next.Number != number || number == c.oldest.Number,
		linked && next.Hash() != c.oldest.Previous:
		c.fail("checkpoint %d is forged", number)
		return false
	case !linked && c.length > 0:
		c.fail("checkpoint %d is missing", c.oldest.Number-1)
	}
	if !linked && keys.Check(next) != nil {
		c.fail("checkpoint %d is forged, or signed by a key that was not given", number)
		return false
	}
	if c.length == 0 {
		c.Head = next
	}
	c.oldest = next
	c.length++
	return true
}

func (c *Chain) keep(of proof.Checkpoint) {
	c.roots = append(c.roots, root{number: of.Number, size: of.Size, time: of.Time.Unix(), hash: of.Root})
}

func (c *Chain) fail(format string, args ...any) {
	if c.Fault == nil {
		c.Fault = &api.Fault{Kind: api.FaultCheckpoint, Detail: fmt.Sprintf(format, args...)}
	}
}

// Before returns the number, size, root and time of the largest tree that was
// signed before a time; a size of 0 if none was.
func (c *Chain) Before(t time.Time) proof.Checkpoint {
	for _, r := range slices.Backward(c.roots) {
		if r.time < t.Unix() {
			return proof.Checkpoint{Number: r.number, Size: r.size, Root: r.hash, Time: time.Unix(r.time, 0)}
		}
	}
	return proof.Checkpoint{}
}
