// Package journal keeps sessions and ledger entries on LOG. A decision reads
// them, and appends with the expected last sequence of each subject that it
// writes; on a conflict it catches up and decides again. So any replica can
// serve any session.
package journal

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/session"
)

// waryFor is how long after a sign of another writer what is cached is
// read again before each decision. A process that is alone saves that read.
const waryFor = time.Minute

// Journal is one process's access to LOG.
type Journal struct {
	bus                *bus.Bus
	committers         [bus.Shards]committer
	fences             [bus.Shards]atomic.Pointer[fence]
	newWork, finishing [bus.Shards]room
	locks              locks
	cache              *cache
	accounts           *accounts
	waryUntil          atomic.Int64
}

// New makes a journal with an empty cache.
func New(b *bus.Bus) *Journal {
	j := &Journal{bus: b, locks: locks{held: map[string]*lock{}}, cache: newCache(), accounts: newAccounts()}
	for i := range j.committers {
		j.committers[i].journal, j.committers[i].shard = j, bus.Shard(i)
	}
	return j
}

// Update runs decide and stores what it wrote, all or nothing. decide may run
// more than once. When Update returns nil, its last run saw current state, and
// its writes are on disk.
func (j *Journal) Update(ctx context.Context, home bus.Home, decide func(*Txn) error) error {
	refresh := j.wary()
	return j.retry(ctx, func() error {
		t := &Txn{ctx: ctx, journal: j, home: home, refresh: refresh}
		defer t.release()
		refresh = true
		return t.finish(decide(t))
	})
}

// Read shows a session's current state to read, which must not keep it.
func (j *Journal) Read(ctx context.Context, home bus.Home, token string, read func(*session.State)) error {
	t := &Txn{ctx: ctx, journal: j, home: home, refresh: true}
	defer t.release()
	state, err := t.Session(token)
	if err == nil {
		read(state)
	}
	return err
}

// Note records an operator's act that changes no state, such as reading content.
func (j *Journal) Note(ctx context.Context, meta *record.Meta) error {
	return j.Update(ctx, bus.HomeOf(meta.Tenant), func(t *Txn) error { return t.Append(meta, nil, nil) })
}

// retry repeats an attempt while it meets conflicts.
func (j *Journal) retry(ctx context.Context, attempt func() error) error {
	for round := 0; ; round++ {
		if err := attempt(); !errors.Is(err, bus.ErrConflict) {
			return err
		}
		// Jitter keeps replicas that want one subject from meeting again.
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(rand.N(time.Duration(min(round, 20))*time.Millisecond + 1)):
		}
	}
}

func (j *Journal) sawAnotherWriter() { j.waryUntil.Store(time.Now().Add(waryFor).UnixNano()) }

func (j *Journal) wary() bool { return time.Now().UnixNano() < j.waryUntil.Load() }

// catchUp folds in the records that f lacks, and reports whether there were any.
func (j *Journal) catchUp(ctx context.Context, home bus.Home, subject string, f *fold) (bool, error) {
	from := f.seq
	err := f.read(ctx, j.bus, home.Shard, subject)
	if from > 0 && f.seq > from && f.seq != f.snapshot {
		j.sawAnotherWriter()
	}
	return f.seq > from, err
}
