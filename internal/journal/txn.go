package journal

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/ledger"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/session"
)

// maxMessage leaves room for a subject and headers.
const maxMessage = bus.MaxPayload - 1024

// ErrTooLarge means that a record would not fit in a message.
var ErrTooLarge = errors.New("the record is too large for the bus")

// Txn is one run of a decision: at most one session, one record, and any number
// of entries, all of one tenant.
type Txn struct {
	ctx     context.Context
	journal *Journal
	home    bus.Home
	locked  []string

	refresh bool
	subject string // the session's
	fold    *fold
	current bool // the fold was refreshed in this run

	entries  map[string]*entry
	lastRead string // "" if that came from the cache
	hinted   bool   // some entry did
	unread   error  // of a read that failed
	lastKill uint64
	fenced   *release
	record   *nats.Msg
	change   *session.Change
	kind     events.Type // the record's
	isStep   bool
}

type entry struct {
	read bus.Stored
	put  []byte
}

var _ ledger.Ledger = (*Txn)(nil)

// Session locks a session, before any entry, and returns its state. The state
// changes only through [Txn.Append].
func (t *Txn) Session(token string) (*session.State, error) {
	t.subject = t.home.Session(token)
	if err := t.lock(t.subject); err != nil {
		return nil, err
	}
	t.fold = t.journal.cache.get(t.subject)
	if t.fold == nil {
		t.fold, t.refresh = &fold{}, true
	}
	if t.refresh {
		if _, err := t.catchUp(); err != nil {
			return nil, err
		}
	}
	return &t.fold.state, nil
}

func (t *Txn) catchUp() (bool, error) {
	moved, err := t.journal.catchUp(t.ctx, t.home, t.subject, t.fold)
	if moved {
		t.journal.cache.put(t.subject, t.fold)
	}
	t.current = err == nil
	return moved, err
}

// Get implements [ledger.Ledger].
func (t *Txn) Get(key string) ([]byte, error) {
	if _, ok := t.entries[key]; !ok {
		if err := t.lock(t.home.Entry(key)); err != nil {
			return nil, err
		}
		stored, err := t.read(key)
		if err != nil {
			return nil, err
		}
		if t.entries == nil {
			t.entries = map[string]*entry{}
		}
		t.entries[key] = &entry{read: stored}
	}
	return t.Peek(key)
}

// Peek implements [ledger.Ledger].
func (t *Txn) Peek(key string) ([]byte, error) {
	switch e := t.entries[key]; {
	case e == nil:
		stored, err := t.last(key)
		return stored.Data, err
	case e.put != nil:
		return e.put, nil
	default:
		return e.read.Data, nil
	}
}

func (t *Txn) last(key string) (bus.Stored, error) {
	stored, err := t.journal.bus.Last(t.ctx, t.home.Stream(), t.home.Entry(key))
	if err != nil {
		t.unread = err
	}
	return stored, err
}

// Put implements [ledger.Ledger].
func (t *Txn) Put(key string, data []byte) { t.entries[key].put = data }

// Discard forgets what was put.
func (t *Txn) Discard() {
	for _, e := range t.entries {
		e.put = nil
	}
	t.fenced = nil
}

// LastKill returns the sequence on CONTROL of the last kill that the tenant's
// stream knows of. A decision must have seen that act before it calls [Txn.Fence].
func (t *Txn) LastKill() (uint64, error) {
	f, err := t.journal.fence(t.ctx, t.home.Shard)
	if err != nil {
		return 0, err
	}
	t.lastKill = f.Act
	return f.Act, nil
}

// Fence keeps the write from being stored past a kill that came after
// [Txn.LastKill], unless spared says that the acts up to that one leave it alone.
func (t *Txn) Fence(spared func(act uint64) bool) {
	t.fenced = &release{seen: t.lastKill, spared: spared}
}

// Append sets the record. It goes on the session's subject, if one was opened.
func (t *Txn) Append(meta *record.Meta, change *session.Change, sealed []byte) error {
	data, err := record.Encode(meta, change, sealed)
	if err != nil {
		return err
	}
	t.kind, t.isStep = meta.Type, meta.Decision != ""
	if t.fold == nil {
		t.record = &nats.Msg{Subject: t.home.Acts(), Data: data}
	} else {
		t.record, t.change = bus.Expecting(t.subject, t.fold.seq, data), change
	}
	return nil
}

// finish commits a run that ended with err.
func (t *Txn) finish(err error) error {
	if t.unread != nil {
		// A recorded refusal would outlast the outage: it answers every retry.
		return t.unread
	}
	if err == nil && t.record != nil {
		if err := t.recheck(); err != nil {
			return err
		}
		return t.commit()
	}
	if t.hinted {
		return bus.ErrConflict // nothing would show that the hint was old, so read it
	}
	if t.fold != nil && !t.current {
		// Nothing is appended, so no expectation would show a stale cache.
		moved, readErr := t.catchUp()
		if moved {
			return bus.ErrConflict
		}
		return errors.Join(err, readErr)
	}
	return err
}

// recheck makes sure that the entries which were read but not put, and so have no
// expectation, all stood together at the moment of the last read. Otherwise a
// refusal could rest on an action from before a release and a budget from after it.
func (t *Txn) recheck() error {
	for key, e := range t.entries {
		if e.put != nil || key == t.lastRead {
			continue
		}
		now, err := t.last(key)
		if err != nil {
			return err
		}
		if now.Seq != e.read.Seq {
			return bus.ErrConflict
		}
	}
	return nil
}

func (t *Txn) commit() error {
	msgs := []*nats.Msg{t.record}
	var keys []string // of msgs[1:]
	for key, e := range t.entries {
		if e.put != nil {
			msgs, keys = append(msgs, bus.Expecting(t.home.Entry(key), e.read.Seq, e.put)), append(keys, key)
		}
	}
	room, ends := &t.journal.newWork[t.home.Shard], int64(newWorkEnds)
	if settles := t.kind == events.TypeToolResult && len(msgs) > 1; settles || !t.isStep {
		room, ends = &t.journal.finishing[t.home.Shard], finishEnds
	}
	size := 0
	for _, msg := range msgs {
		size += msg.Size() + storedOverhead
		// Checked here, or it would fail the others in its batch.
		if len(msg.Data) > maxMessage {
			return ErrTooLarge
		}
	}
	if err := room.take(t.ctx, t.journal.bus, t.home.Shard, ends, int64(size)); err != nil {
		return err
	}
	seq, err := t.journal.committers[t.home.Shard].commit(t.ctx, msgs, t.fenced)
	if err != nil {
		// The record may be stored all the same. Then the fold is stale, and the
		// next decision on it conflicts and catches up.
		return fmt.Errorf("append to %s: %w", t.home.Stream(), err)
	}
	for i, key := range keys {
		t.wrote(key, bus.Stored{Seq: seq + 1 + uint64(i), Data: t.entries[key].put})
	}
	if t.fold != nil {
		if t.change != nil {
			t.fold.state.Apply(t.change, seq)
		}
		t.fold.seq = seq
		t.journal.cache.put(t.subject, t.fold)
	}
	return nil
}

func (t *Txn) lock(subject string) error {
	err := t.journal.locks.acquire(t.ctx, subject)
	if err == nil {
		t.locked = append(t.locked, subject)
	}
	return err
}

func (t *Txn) release() {
	for _, subject := range t.locked {
		t.journal.locks.release(subject)
	}
}
