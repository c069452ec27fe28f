package audit

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"strings"
	"time"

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

// streams are those that hold records, CONTROL first.
var streams = func() []string {
	names := []string{bus.Control}
	for shard := range bus.Shard(bus.Shards) {
		names = append(names, shard.Stream())
	}
	return names
}()

// intake is what the streams hold between two positions.
type intake struct {
	from, end   watermark.Positions
	full        bool       // a stream had more
	rows        []lake.Row // without their places in the trees
	checkpoints []proof.Checkpoint

	// acts are the records from CONTROL that wait for their place, by the stream of their tenant.
	acts map[string][]act
	leaf jsontext.Decoder
}

type act struct {
	lake.Row
	stored time.Time
}

// readIntake reads up to the planned positions, or without a plan all that a
// batch has room for. For a given plan its result is always the same.
func (s *sink) readIntake(ctx context.Context, p *pacer, from, planned watermark.Positions) (*intake, error) {
	var err error
	ends := planned
	if planned == nil {
		// A busy stream always has more, so the batch ends where the streams do now.
		if ends, err = s.ends(ctx, from); err != nil {
			return nil, err
		}
	}
	in := &intake{from: from, end: maps.Clone(from), rows: s.spareRows, acts: map[string][]act{}}
	s.spareRows = nil
	for _, stream := range streams {
		if err := s.readStream(ctx, p, in, stream, ends[stream], planned != nil); err != nil {
			return nil, err
		}
		for _, a := range in.acts[stream] {
			in.rows = append(in.rows, a.Row)
		}
	}
	return in, nil
}

func (s *sink) readStream(ctx context.Context, p *pacer, in *intake, stream string, last uint64, planned bool) (err error) {
	var page []bus.Stored
	for count, size := 0, 0; in.end[stream] < last; {
		if !planned && (count >= maxStreamMessages || size >= maxStreamBytes) {
			in.full = true
			return nil
		}
		if page, err = s.feeds[stream].Read(ctx, p.nextPage(in.end[stream], last), page[:0]); err != nil {
			return err
		}
		for _, msg := range page {
			count, size, in.end[stream] = count+1, size+len(msg.Data), msg.Seq
			if err := in.add(stream, msg); err != nil {
				return err
			}
			p.pause()
		}
	}
	return nil
}

// ends returns the last sequence of each stream that has a message after its
// position. It asks for that one first, so an idle sink fetches no message.
func (s *sink) ends(ctx context.Context, after watermark.Positions) (watermark.Positions, error) {
	ends := watermark.Positions{}
	for _, stream := range streams {
		msg, err := s.bus.Next(ctx, stream, ">", after[stream])
		if err == nil && msg.Seq > 0 {
			msg, err = s.bus.Last(ctx, stream, ">")
			ends[stream] = msg.Seq
		}
		if err != nil {
			return nil, err
		}
	}
	return ends, nil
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
	row := lake.Row{Tenant: tenant, Leaf: r.Leaf, Content: r.Sealed}
	if stream == bus.Control {
		home := bus.HomeOf(tenant).Stream()
		in.acts[home] = append(in.acts[home], act{row, msg.Time})
		return nil
	}
	// A kill goes between the calls that came before it and those it stopped.
	for acts := in.acts[stream]; len(acts) > 0 && !acts[0].stored.After(msg.Time); acts = acts[1:] {
		in.rows, in.acts[stream] = append(in.rows, acts[0].Row), acts[1:]
	}
	in.rows = append(in.rows, row)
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
