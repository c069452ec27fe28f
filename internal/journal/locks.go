package journal

import (
	"context"
	"sync"
)

// locks lets one decision at a time work on a subject within this process. That
// keeps conflicts rare, and gives a batch one decision a subject. Between
// processes, only the expected sequence decides.
type locks struct {
	mu   sync.Mutex
	held map[string]*lock
}

type lock struct {
	turn  chan struct{}
	users int
}

func (l *locks) acquire(ctx context.Context, subject string) error {
	l.mu.Lock()
	k := l.held[subject]
	if k == nil {
		k = &lock{turn: make(chan struct{}, 1)}
		l.held[subject] = k
	}
	k.users++
	l.mu.Unlock()
	select {
	case k.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		l.leave(subject)
		return ctx.Err()
	}
}

func (l *locks) release(subject string) { <-l.leave(subject).turn }

func (l *locks) leave(subject string) *lock {
	l.mu.Lock()
	defer l.mu.Unlock()
	k := l.held[subject]
	if k.users--; k.users == 0 {
		delete(l.held, subject)
	}
	return k
}
