package audit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/lake"
	"github.com/interlock-guard/interlock/internal/proof"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/watermark"
)

// Each stream has its own share of a batch, so none can starve another.
const (
	maxStreamMessages = 16384
	maxStreamBytes    = 32 << 20
)

// streams are those that hold records, in the order that a batch takes them.
var streams = func() []string {
	names := []string{bus.Control}
	for shard := range bus.Shard(bus.Shards) {
		names = append(names, shard.Stream())
	}
	return names
}()

var errEnough = errors.New("the batch has enough of this stream")

// batch is the messages between two watermarks, as the lake is to hold them.
type batch struct {
	lake.Batch
	end    watermark.Positions
	full   bool // a stream had more
	forest *forest
	marker func(tenant string) *proof.Marker
	// markers remembers those of the batch's tenants.
	markers map[string]*proof.Marker
	leaf    jsontext.Decoder
}

// build reads the batch after a mark: the planned one, or else all that waits.
// For a given plan its result is always the same.
func (s *sink) build(ctx context.Context, mark watermark.Mark) (*batch, error) {
	b := &batch{
		Batch:  lake.Batch{Number: mark.Batch + 1, Again: mark.Planned != nil},
		end:    maps.Clone(mark.Held),
		forest: newForest(s.bus, mark.Batch),
		marker: s.marker, markers: map[string]*proof.Marker{},
	}
	for _, stream := range streams {
		count, size := 0, 0
		// Every subject is read, which is cheaper for the server than a filter.
		err := s.bus.Scan(ctx, stream, ">", mark.Held[stream], func(msg bus.Stored) error {
			if b.Again && msg.Seq > mark.Planned[stream] {
				return errEnough
			}
			if !b.Again && (count == maxStreamMessages || size >= maxStreamBytes) {
				b.full = true
				return errEnough
			}
			count, size, b.end[stream] = count+1, size+len(msg.Data), msg.Seq
			return b.add(ctx, stream, msg)
		})
		if err != nil && !errors.Is(err, errEnough) {
			return nil, err
		}
	}
	if b.Again && !maps.Equal(b.end, mark.Planned) {
		return nil, errors.New("messages of a planned batch are gone from the bus")
	}
	return b, nil
}

func (b *batch) add(ctx context.Context, stream string, msg bus.Stored) error {
	if strings.HasPrefix(msg.Subject, checkpointSubjects) {
		c, err := proof.Parse(string(msg.Data))
		if err == nil {
			b.Checkpoints = append(b.Checkpoints, c)
			return nil
		}
	} else if !holdsRecords(msg.Subject) {
		return nil
	}
	tenant, r, err := b.readRecord(stream, msg)
	if err != nil {
		return err
	}
	tree, err := b.forest.grow(ctx, tenant)
	if err != nil {
		return err
	}
	if b.markers[tenant] == nil {
		b.markers[tenant] = b.marker(tenant)
	}
	seq, hash := tree.Size, proof.LeafHash(r.Leaf)
	b.Rows = append(b.Rows, lake.Row{
		Tenant: tenant, Seq: seq, Leaf: r.Leaf, Content: r.Sealed,
		Hashes: tree.Append(nil, hash), Mark: b.markers[tenant].Mark(b.Number, seq, hash),
	})
	return nil
}

func holdsRecords(subject string) bool {
	rest, onLog := strings.CutPrefix(subject, "log.")
	_, rest, _ = strings.Cut(rest, ".")
	return onLog && strings.HasPrefix(rest, "record.") || subject == bus.Acts
}

// readRecord never refuses a message, which would hold up all behind it. One
// that is no record becomes a record that says so.
func (b *batch) readRecord(stream string, msg bus.Stored) (tenant string, _ record.Record, _ error) {
	if r, err := record.Decode(msg.Data); err == nil {
		if tenant := b.tenantOf(r.Leaf); tenant != "" {
			return tenant, r, nil
		}
	}
	place := fmt.Sprintf("%s:%d", stream, msg.Seq)
	leaf, err := json.Marshal(record.Meta{
		ID: uuid.NewSHA1(uuid.Nil, []byte(place)).String(), Time: msg.Time.UTC(),
		Tenant: record.Instance, Type: record.TypeUnreadable, Target: place,
	})
	return record.Instance, record.Record{Leaf: leaf}, err
}

// tenantOf reads a leaf only as far as its tenant, which comes early.
func (b *batch) tenantOf(leaf []byte) string {
	b.leaf.Reset(bytes.NewBuffer(leaf))
	if open, err := b.leaf.ReadToken(); err != nil || open.Kind() != '{' {
		return ""
	}
	for {
		name, err := b.leaf.ReadValue()
		if err != nil {
			return ""
		}
		if string(name) == `"tenant"` {
			value, err := b.leaf.ReadToken()
			if err != nil || value.Kind() != '"' {
				return ""
			}
			return value.String()
		}
		if b.leaf.SkipValue() != nil {
			return ""
		}
	}
}
