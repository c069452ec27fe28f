package bus

import (
	"context"
	"sync"
	"time"
)

const (
	probeEvery = time.Second
	// moveAfter is how long a connection bears with its server: about an election.
	moveAfter = 8 * time.Second
)

// Watch runs until ctx ends, and moves each connection over which write keeps
// failing to another server. One that is cut off from its peers still answers
// pings, so its clients would stay for good.
func (b *Bus) Watch(ctx context.Context, write func(context.Context, *Bus) error) {
	for tick := time.Tick(probeEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		var probes sync.WaitGroup
		for _, each := range b.all() {
			if len(each.Conn.Servers()) > 1 {
				probes.Go(func() { each.probe(ctx, write) })
			}
		}
		probes.Wait()
	}
}

func (b *Bus) probe(ctx context.Context, write func(context.Context, *Bus) error) {
	begin := time.Now()
	ctx, cancel := context.WithTimeout(ctx, probeEvery)
	defer cancel()
	switch {
	case write(ctx, b) == nil:
		b.failingSince = time.Time{}
	case b.failingSince.IsZero():
		b.failingSince = begin
	case time.Since(b.failingSince) > moveAfter:
		_ = b.Conn.ForceReconnect() // it fails only once the connection is closed
		b.failingSince = time.Time{}
	}
}
