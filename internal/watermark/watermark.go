// Package watermark says how much of each stream the lake holds. The audit
// service moves it, and whoever trims LOG reads it.
package watermark

import (
	"context"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"

	"github.com/interlock-guard/interlock/internal/bus"
)

const subject = "audit.watermark"

// Positions gives a sequence for each stream, by its name.
type Positions map[string]uint64

// Mark is the audit service's progress. The zero value is that of a new instance.
type Mark struct {
	// Held is where the lake holds every record up to, durably. No message after
	// it may be removed from a stream.
	Held Positions `json:"held"`
	// Batch is the number of the last batch that the lake holds.
	Batch uint64 `json:"batch"`
	// Planned is where the next batch ends, once that is decided. The lake may
	// hold that batch already.
	Planned Positions `json:"planned,omitempty"`

	// Seq is the mark's own sequence on the AUDIT stream.
	Seq uint64 `json:"-"`
}

// Read returns the newest mark.
func Read(ctx context.Context, b *bus.Bus) (Mark, error) {
	stored, err := b.Last(ctx, bus.Audit, subject)
	if err != nil || stored.Seq == 0 {
		return Mark{Held: Positions{}}, err
	}
	m := Mark{Seq: stored.Seq}
	if err := json.Unmarshal(stored.Data, &m); err != nil {
		return Mark{}, fmt.Errorf("read the watermark: %w", err)
	}
	return m, nil
}

// Replace makes the message that stores next, if m is still the newest mark.
func (m Mark) Replace(next Mark) (*nats.Msg, error) {
	data, err := json.Marshal(next)
	return bus.Expecting(subject, m.Seq, data), err
}
