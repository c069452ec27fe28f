package chat

import (
	"context"
	"errors"
	"maps"
	"math"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/nats-io/nats.go"

	"github.com/interlock-guard/interlock/internal/bus"
)

// note is what one exchange adds to a session's memory. The notes are entries on
// LOG. They hold keyed digests and sealed text, and to lose one is safe: what it
// named is then history that was never seen.
type note struct {
	// Heard is by the mark of a passage.
	Heard map[string]heard `json:"heard,omitempty"`
	// Opener stands for the user's message that began the turn.
	Opener string `json:"opener,omitempty"`
	// Request stands for the messages of the latest request.
	Request string `json:"request,omitempty"`
}

// heard says that a passage has had its verdict.
type heard struct {
	// Instead is what went upstream in its place, sealed under the passage's lock.
	Instead []byte `json:"instead,omitempty"`
	// Awaits is set for a released call until its result has come.
	Awaits *release `json:"awaits,omitzero"`
}

type release struct {
	Action  string `json:"action"`
	Attempt int    `json:"attempt"`
	// Request is the one that the call was the reply to.
	Request string `json:"request"`
}

// memory is the fold of a session's notes.
type memory struct {
	bus     *bus.Bus
	stream  string
	subject string

	mu   sync.RWMutex
	seq  uint64
	size int
	all  note
}

func (m *memory) apply(n note, seq uint64, size int) {
	if seq <= m.seq {
		return
	}
	maps.Copy(m.all.Heard, n.Heard)
	if n.Opener != "" {
		m.all.Opener = n.Opener
	}
	m.all.Request, m.seq, m.size = n.Request, seq, m.size+size+100*len(n.Heard)
}

func (m *memory) catchUp(ctx context.Context) (size int, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	err = m.bus.Scan(ctx, m.stream, m.subject, m.seq, func(stored bus.Stored) error {
		var n note
		err := json.Unmarshal(stored.Data, &n)
		if err == nil {
			m.apply(n, stored.Seq, len(stored.Data))
		}
		return err
	})
	return m.size, err
}

func (m *memory) recall(mark string) (heard, bool) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	h, ok := m.all.Heard[mark]
	return h, ok
}

// latest returns the opener, the request and the sequence of the last note.
func (m *memory) latest() (opener, request string, seq uint64) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.all.Opener, m.all.Request, m.seq
}

// addAfter fails with [bus.ErrConflict] unless seq is still the last note.
func (m *memory) addAfter(ctx context.Context, n note, seq uint64) error {
	data := encode(n)
	stored, err := m.bus.Append(ctx, bus.Expecting(m.subject, seq, data))
	if err == nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.apply(n, stored, len(data))
	}
	return err
}

func (m *memory) add(ctx context.Context, n note) error {
	_, _, seq := m.latest()
	err := m.addAfter(ctx, n, seq)
	if errors.Is(err, bus.ErrConflict) {
		// The next catch-up folds it in, in its place.
		_, err = m.bus.Append(ctx, &nats.Msg{Subject: m.subject, Data: encode(n)})
	}
	return err
}

const (
	maxCached    = 128 << 20 // bytes
	memoryWeight = 500       // bytes of one with no notes
)

// memories caches the folds that were used last.
type memories struct {
	bus *bus.Bus

	mu    sync.Mutex
	size  int
	cache *simplelru.LRU[string, cached]
}

type cached struct {
	*memory
	weight int
}

func newMemories(b *bus.Bus) *memories {
	ms := &memories{bus: b}
	ms.cache, _ = simplelru.NewLRU(math.MaxInt, func(_ string, c cached) { ms.size -= c.weight }) // fails only for a size below 1
	return ms
}

// open returns a current memory. Of a session that is new, nothing needs reading.
func (ms *memories) open(ctx context.Context, home bus.Home, token string, isNew bool) (*memory, error) {
	subject := home.Entry("chat." + token)
	ms.mu.Lock()
	c, ok := ms.cache.Get(subject)
	ms.mu.Unlock()
	if !ok {
		c.memory = &memory{bus: ms.bus, stream: home.Stream(), subject: subject, all: note{Heard: map[string]heard{}}}
	}
	if !isNew {
		var err error
		if c.weight, err = c.catchUp(ctx); err != nil {
			return nil, err
		}
	}
	ms.mu.Lock()
	defer ms.mu.Unlock()
	ms.cache.Remove(subject)
	c.weight += memoryWeight
	ms.cache.Add(subject, c)
	for ms.size += c.weight; ms.size > maxCached; {
		ms.cache.RemoveOldest()
	}
	return c.memory, nil
}
