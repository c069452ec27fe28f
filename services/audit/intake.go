package audit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/proof"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/watermark"
)

// Each stream has its own share of a batch, so none can starve another.
const (
	maxStreamMessages = 16384
	maxStreamBytes    = 32 << 20
)

// streams are those that hold records, CONTROL first.
var streams = func() []string {
	names := []string{bus.Control}
	for shard := range bus.Shard(bus.Shards) {
		names = append(names, shard.Stream())
	}
	return names
}()

var errEnough = errors.New("the batch has enough of this stream")

// intake is what the streams hold between two positions.
type intake struct {
	from, end   watermark.Positions
	full        bool // a stream had more
	records     []arrival
	checkpoints []proof.Checkpoint

	// acts are the records from CONTROL that wait for their place, by the stream of their tenant.
	acts map[string][]arrival
	leaf jsontext.Decoder
}

type arrival struct {
	tenant       string
	leaf, sealed []byte
	hash         proof.Hash
	stored       time.Time
}

// readIntake reads up to the planned positions, or without a plan all that a
// batch has room for. For a given plan its result is always the same.
func readIntake(ctx context.Context, b *bus.Bus, from, planned watermark.Positions) (*intake, error) {
	in := &intake{from: from, end: maps.Clone(from), acts: map[string][]arrival{}}
	for _, stream := range streams {
		count, size := 0, 0
		// Every subject is read, which is cheaper for the server than a filter.
		err := b.Scan(ctx, stream, ">", from[stream], func(msg bus.Stored) error {
			if planned != nil && msg.Seq > planned[stream] {
				return errEnough
			}
			if planned == nil && (count == maxStreamMessages || size >= maxStreamBytes) {
				in.full = true
				return errEnough
			}
			count, size, in.end[stream] = count+1, size+len(msg.Data), msg.Seq
			return in.add(stream, msg)
		})
		if err != nil && !errors.Is(err, errEnough) {
			return nil, err
		}
		in.records = append(in.records, in.acts[stream]...)
	}
	if planned != nil && !maps.Equal(in.end, planned) {
		return nil, errors.New("messages of a planned batch are gone from the bus")
	}
	return in, nil
}

func (in *intake) add(stream string, msg bus.Stored) error {
	if strings.HasPrefix(msg.Subject, checkpointSubjects) {
		if c, err := proof.Parse(string(msg.Data)); err == nil {
			in.checkpoints = append(in.checkpoints, c)
			return nil
		}
	} else if !holdsRecords(msg.Subject) || record.IsSnapshot(msg.Data) {
		return nil
	}
	tenant, r, err := in.readRecord(stream, msg)
	if err != nil {
		return err
	}
	a := arrival{tenant: tenant, leaf: r.Leaf, sealed: r.Sealed, hash: proof.LeafHash(r.Leaf), stored: msg.Time}
	if stream == bus.Control {
		home := bus.HomeOf(tenant).Stream()
		in.acts[home] = append(in.acts[home], a)
		return nil
	}
	// A kill goes between the calls that came before it and those it stopped.
	for acts := in.acts[stream]; len(acts) > 0 && !acts[0].stored.After(msg.Time); acts = acts[1:] {
		in.records, in.acts[stream] = append(in.records, acts[0]), acts[1:]
	}
	in.records = append(in.records, a)
	return nil
}

func holdsRecords(subject string) bool {
	rest, onLog := strings.CutPrefix(subject, "log.")
	_, rest, _ = strings.Cut(rest, ".")
	return onLog && strings.HasPrefix(rest, "record.") || subject == bus.Acts
}

// readRecord never refuses a message, which would hold up all behind it. One
// that is no record becomes a record that says so.
func (in *intake) readRecord(stream string, msg bus.Stored) (tenant string, _ record.Record, _ error) {
	if r, err := record.Decode(msg.Data); err == nil {
		if tenant := in.tenantOf(r.Leaf); tenant != "" {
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
func (in *intake) tenantOf(leaf []byte) string {
	in.leaf.Reset(bytes.NewBuffer(leaf))
	if open, err := in.leaf.ReadToken(); err != nil || open.Kind() != '{' {
		return ""
	}
	for {
		name, err := in.leaf.ReadValue()
		if err != nil {
			return ""
		}
		if string(name) == `"tenant"` {
			value, err := in.leaf.ReadToken()
			if err != nil || value.Kind() != '"' {
				return ""
			}
			return value.String()
		}
		if in.leaf.SkipValue() != nil {
			return ""
		}
	}
}
