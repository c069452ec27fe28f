package gateway

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"sync"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/step"
)

const (
	// maxRequests bounds one party's HTTP requests under way.
	maxRequests = 4096
	// A body up to smallBody needs no room, so a kill always finds some.
	smallBody = 64 << 10
	// maxHeld bounds the bytes of the larger ones, and so the memory that judging
	// them takes. No party gets all of it.
	maxHeld, maxPartyHeld = 24 * step.MaxSize, 16 * step.MaxSize
)

// party is who shares a limit. A tenant gains nothing by more keys, and its
// platform's flood does not shut its responders out.
type party struct {
	tenant string
	role   api.Role
}

// room bounds the requests that are under way at one gateway.
type room struct {
	mu    sync.Mutex
	held  int64
	usage map[party]usage
}

type usage struct{ requests, held int64 }

// take adds to a caller's usage, if that fits, until release is called.
func (r *room) take(caller api.Caller, more usage) (release func(), err error) {
	p := party{caller.Tenant, caller.Role}
	r.mu.Lock()
	defer r.mu.Unlock()
	switch now := r.usage[p]; {
	case now.requests+more.requests > maxRequests:
		return nil, api.Errorf(http.StatusTooManyRequests, "this tenant has %d requests under way; send it again later", maxRequests)
	case now.held+more.held > maxPartyHeld, r.held+more.held > maxHeld:
		return nil, api.Errorf(http.StatusServiceUnavailable, "too many large requests are under way; send it again later")
	}
	r.add(p, more)
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.add(p, usage{-more.requests, -more.held})
	}, nil
}

func (r *room) add(p party, more usage) {
	if r.usage == nil {
		r.usage = map[party]usage{}
	}
	now := r.usage[p]
	r.usage[p] = usage{now.requests + more.requests, now.held + more.held}
	r.held += more.held
}

func (r *room) enter(caller api.Caller) (leave func(), err error) {
	return r.take(caller, usage{requests: 1})
}

// hold makes room for a body.
func (r *room) hold(caller api.Caller, size int64) (release func(), err error) {
	switch {
	case size > step.MaxSize:
		return nil, step.TooLarge()
	case size <= smallBody:
		return func() {}, nil
	}
	return r.take(caller, usage{held: size})
}

// read makes room for a large body before it takes the memory, however slowly
// the body comes. One of unknown length counts as the largest.
func (r *room) read(w http.ResponseWriter, request *http.Request, caller api.Caller) (_ []byte, release func(), err error) {
	size, body := request.ContentLength, &bytes.Buffer{}
	source := http.MaxBytesReader(w, request.Body, step.MaxSize)
	if size < 0 {
		if size, err = body.ReadFrom(io.LimitReader(source, smallBody+1)); err != nil {
			return nil, nil, errBrokeOff
		} else if size > smallBody {
			size = step.MaxSize
		}
	}
	if release, err = r.hold(caller, size); err != nil {
		return nil, nil, err
	}
	body.Grow(int(max(request.ContentLength, 0)) + bytes.MinRead)
	if _, err = body.ReadFrom(source); err == nil {
		return body.Bytes(), release, nil
	}
	release()
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, nil, step.TooLarge()
	}
	return nil, nil, errBrokeOff
}

var errBrokeOff = api.Errorf(http.StatusBadRequest, "the body broke off")
