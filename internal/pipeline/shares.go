package pipeline

import (
	"context"
	"net/http"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/bus"
)

// A gateway puts at most this much of one tenant's on STEPS: an eighth of what a
// service holds at once, and a quarter of the stream. The rest waits its turn at
// the gateway, behind no other tenant's events and before none.
const (
	shareEvents = 512
	shareBytes  = 64 << 20
)

// shares has one for each tenant that has sent, so no more than there are keys.
type shares struct{ byTenant sync.Map }

// enter waits for a place. leave may be called more than once.
func (s *shares) enter(ctx context.Context, tenant string, size int) (leave func(), err error) {
	known, ok := s.byTenant.Load(tenant)
	if !ok {
		known, _ = s.byTenant.LoadOrStore(tenant, semaphore.NewWeighted(shareBytes))
	}
	share, weight := known.(*semaphore.Weighted), int64(max(size, shareBytes/shareEvents))
	if !share.TryAcquire(weight) {
		ctx, cancel := context.WithTimeout(ctx, bus.StepTimeout)
		defer cancel()
		if share.Acquire(ctx, weight) != nil {
			return nil, api.Errorf(http.StatusTooManyRequests, "too many of this tenant's events are waiting for a verdict; send the same event again later")
		}
	}
	return sync.OnceFunc(func() { share.Release(weight) }), nil
}
