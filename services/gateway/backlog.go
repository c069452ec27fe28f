package gateway

import (
	"net/http"
	"sync"

	"github.com/interlock-guard/interlock/internal/api"
)

const (
	// maxBacklog bounds the memory of one key's events that wait for a verdict.
	// On NATS, nothing else slows a sender down.
	maxBacklog = 256 << 20
	// waitingCost is the memory that an event takes besides its bytes.
	waitingCost = 8 << 10
)

// lane is a session's events from one key. Those with no session keep no order.
type lane struct{ key, session string }

// backlog holds the events that came over NATS and have no verdict yet.
type backlog struct {
	mu    sync.Mutex
	bytes map[string]int // by key id
	// last is closed when the last event of the lane has left.
	last map[lane]chan struct{}
}

// place is one event's in the backlog.
type place struct {
	backlog      *backlog
	lane         lane
	size         int
	before, done chan struct{}
}

func (b *backlog) join(l lane, size int) (*place, error) {
	p := &place{backlog: b, lane: l, size: size + waitingCost, done: make(chan struct{})}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.bytes[l.key]+p.size > maxBacklog {
		return nil, api.Errorf(http.StatusTooManyRequests, "too many of this key's events are waiting for a verdict")
	}
	b.bytes[l.key] += p.size
	if l.session != "" {
		p.before, b.last[l] = b.last[l], p.done
	}
	return p, nil
}

// wait returns when the events before this one in its lane have left.
func (p *place) wait() {
	if p.before != nil {
		<-p.before
	}
}

func (p *place) leave() {
	b := p.backlog
	b.mu.Lock()
	defer b.mu.Unlock()
	b.bytes[p.lane.key] -= p.size
	if b.last[p.lane] == p.done {
		delete(b.last, p.lane)
	}
	close(p.done)
}
