// Package record defines the one thing that a service writes. A record is at
// once the verdict, the change of state and the audit entry, so none of them can
// exist without the others.
package record

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/interlock-guard/interlock/events"
)

// Record is what the lake keeps of a CloudEvent on LOG or CONTROL.
type Record struct {
	// Leaf is the encoded [Meta]. These exact bytes are the Merkle leaf.
	Leaf jsontext.Value `json:"meta"`
	// Sealed is the [Content], encrypted under the key of its user.
	Sealed []byte `json:"sealed"`
}

// whole is the data of that event.
type whole[C any] struct {
	Meta *Meta `json:"meta"`
	// Change is what the record does to the state of its subject. It stays on the bus.
	Change *C     `json:"change,omitzero"`
	Sealed []byte `json:"sealed,omitempty"`
}

type envelope[T any] struct {
	SpecVersion string      `json:"specversion"`
	ID          string      `json:"id"`
	Source      string      `json:"source"`
	Type        events.Type `json:"type"`
	Data        T           `json:"data"`
}

// New starts the metadata of a record.
func New(tenant string, kind events.Type, now time.Time) Meta {
	return Meta{
		ID:     uuid.Must(uuid.NewV7()).String(),
		Time:   now.UTC().Truncate(time.Microsecond),
		Tenant: tenant,
		Type:   kind,
	}
}

// Encode gives the message that holds a record. change may be nil.
func Encode[C any](meta *Meta, change *C, sealed []byte) ([]byte, error) {
	if len(sealed) > 0 {
		meta.ContentDigest = ContentDigest(sealed)
	}
	message, err := json.Marshal(&envelope[whole[C]]{
		SpecVersion: "1.0", ID: meta.ID, Source: "interlock", Type: "interlock.record.v1", Data: whole[C]{meta, change, sealed},
	}, json.Deterministic(true))
	if err != nil {
		return nil, fmt.Errorf("encode record: %w", err)
	}
	return message, nil
}

// Decode reads a message written by [Encode].
func Decode(message []byte) (Record, error) {
	var e envelope[Record]
	// Encode writes no name twice, and looking for that costs half the time.
	if err := json.Unmarshal(message, &e, jsontext.AllowDuplicateNames(true)); err != nil {
		return Record{}, fmt.Errorf("decode record: %w", err)
	}
	return e.Data, nil
}

// DecodeChange reads only the change of a message written by [Encode].
func DecodeChange[C any](message []byte) (*C, error) {
	var e struct {
		Data struct {
			Change C `json:"change"`
		} `json:"data"`
	}
	if err := json.Unmarshal(message, &e); err != nil {
		return nil, fmt.Errorf("decode record: %w", err)
	}
	return &e.Data.Change, nil
}

// Meta decodes the leaf.
func (r Record) Meta() (Meta, error) {
	var m Meta
	if err := json.Unmarshal(r.Leaf, &m); err != nil {
		return Meta{}, fmt.Errorf("decode record: %w", err)
	}
	return m, nil
}

// ContentDigest is the value of [Meta.ContentDigest] for sealed content.
func ContentDigest(sealed []byte) string {
	sum := sha256.Sum256(sealed)
	return hex.EncodeToString(sum[:])
}
