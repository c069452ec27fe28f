package gateway

import (
	"net/http"
	"strings"
	"sync"

	"golang.org/x/time/rate"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/node"
	"github.com/interlock-guard/interlock/internal/view"
)

var errUnknownKey = api.Errorf(http.StatusUnauthorized, "the key is unknown or revoked")

// handler serves an admitted request. It returns an error only while it has
// written nothing.
type handler func(w http.ResponseWriter, r *http.Request, caller api.Caller, body []byte) error

// door admits requests: by address, key, rate and size.
type door struct {
	*node.Node
	room room

	mu       sync.Mutex
	limiters map[string]*rate.Limiter // by key id
}

func newDoor(n *node.Node) *door {
	return &door{Node: n, limiters: map[string]*rate.Limiter{}}
}

// authenticator finds out who is calling.
type authenticator func(*http.Request) (api.Caller, error)

func (d *door) guard(serve handler) http.Handler { return d.guardBy(d.authenticate, serve) }

func (d *door) guardBy(authenticate authenticator, serve handler) http.Handler {
	return d.guardWith(authenticate, api.WriteProblem, serve)
}

func (d *door) guardWith(authenticate authenticator, refuse func(http.ResponseWriter, error), serve handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		if err := d.admit(w, r, authenticate, serve); err != nil {
			refuse(w, err)
		}
	})
}

func (d *door) admit(w http.ResponseWriter, r *http.Request, authenticate authenticator, serve handler) error {
	if d.Config.Blocks(r.RemoteAddr) {
		return api.Errorf(http.StatusForbidden, "this address is blocked")
	}
	caller, err := authenticate(r)
	if err != nil {
		return err
	}
	if err := d.pace(caller); err != nil {
		return err
	}
	leave, err := d.room.enter(caller)
	if err != nil {
		return err
	}
	defer leave()
	body, release, err := d.room.read(w, r, caller)
	if err != nil {
		return err
	}
	defer release()
	return serve(w, r, caller, body)
}

// pace counts a request toward its key's rate.
func (d *door) pace(caller api.Caller) error {
	if !d.limiter(caller.KeyID).Allow() {
		return api.Errorf(http.StatusTooManyRequests, "this key may make %d requests a second", d.Config.RateLimit)
	}
	return nil
}

func (d *door) authenticate(r *http.Request) (api.Caller, error) {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return api.Caller{}, api.Errorf(http.StatusUnauthorized, "send a key in the header Authorization: Bearer KEY")
	}
	state, err := d.View.Current(r.Context(), 0)
	if err != nil {
		return api.Caller{}, api.Errorf(http.StatusServiceUnavailable, "%v", view.ErrStale)
	}
	caller, ok := state.Authenticate(strings.TrimSpace(secret))
	if !ok {
		return caller, errUnknownKey
	}
	return caller, nil
}

func (d *door) limiter(keyID string) *rate.Limiter {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.limiters[keyID] == nil {
		d.limiters[keyID] = rate.NewLimiter(rate.Limit(d.Config.RateLimit), d.Config.RateLimit)
	}
	return d.limiters[keyID]
}
