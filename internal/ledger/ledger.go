// Package ledger is the state that outlives a session: actions, budgets and
// memories. Each entry has a key, and each write replaces it whole.
package ledger

import (
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nuid"
)

// Ledger is one tenant's entries as a decision sees them. What it puts is
// stored with its record, and only if no entry that it puts has changed since
// it was read.
type Ledger interface {
	// Get reads an entry that may be put afterwards; nil if there is none.
	// It takes a lock, so all callers keep one order: an action, its twins, and
	// then budgets by key.
	Get(key string) ([]byte, error)
	// Peek reads an entry that will not be put.
	Peek(key string) ([]byte, error)
	Put(key string, entry []byte)
}

// envelope makes an entry a CloudEvent, like all else on LOG.
type envelope[T any] struct {
	SpecVersion string `json:"specversion"`
	ID          string `json:"id"`
	Source      string `json:"source"`
	Type        string `json:"type"`
	Data        *T     `json:"data"`
}

// Decode reads what Get or Peek returned; nil if there is no entry.
func Decode[T any](entry []byte, err error) (*T, error) {
	if err != nil || entry == nil {
		return nil, err
	}
	var e envelope[T]
	if err := json.Unmarshal(entry, &e); err != nil {
		return nil, fmt.Errorf("decode entry: %w", err)
	}
	return e.Data, nil
}

// Store puts a value under a key that was read with Get.
func Store[T any](l Ledger, key string, value *T) error {
	entry, err := json.Marshal(envelope[T]{SpecVersion: "1.0", ID: nuid.Next(), Source: "interlock", Type: "interlock.entry.v1", Data: value})
	if err != nil {
		return fmt.Errorf("encode entry: %w", err)
	}
	l.Put(key, entry)
	return nil
}

// Memory is a ledger for deciding without a bus.
type Memory map[string][]byte

// Get implements [Ledger].
func (m Memory) Get(key string) ([]byte, error) { return m[key], nil }

// Peek implements [Ledger].
func (m Memory) Peek(key string) ([]byte, error) { return m[key], nil }

// Put implements [Ledger].
func (m Memory) Put(key string, entry []byte) { m[key] = entry }
