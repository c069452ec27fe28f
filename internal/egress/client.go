// Package egress is the one HTTP client for all that a model or an outside
// server can point somewhere. It checks each request, redirects included, and
// connects only to an address that it has itself resolved and found public.
package egress

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"time"
)

const (
	maxRedirects = 5
	dialTimeout  = 5 * time.Second
)

// Network is how names are resolved and connections made. Tests give their own.
type Network struct {
	Resolve func(ctx context.Context, network, host string) ([]netip.Addr, error)
	Dial    func(ctx context.Context, network, address string) (net.Conn, error)
	// Proxy is asked only about trusted origins. For any other, a proxy would
	// resolve the name where no rule could see the address.
	Proxy func(*http.Request) (*url.URL, error)
}

// Pool keeps connections for any number of clients. Those to trusted origins are
// kept apart, so that no other request can ride on one.
type Pool struct{ guarded, trusted *http.Transport }

// System is the pool on the machine's own network.
var System = NewPool(Network{
	Resolve: net.DefaultResolver.LookupNetIP, Dial: (&net.Dialer{Timeout: dialTimeout}).DialContext, Proxy: http.ProxyFromEnvironment,
})

// NewPool makes a pool on a network.
func NewPool(n Network) *Pool {
	guarded := &http.Transport{
		DialContext: n.dialPublic, ForceAttemptHTTP2: true, TLSHandshakeTimeout: 2 * dialTimeout,
		MaxIdleConns: 512, MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Minute, MaxResponseHeaderBytes: 64 << 10,
	}
	trusted := guarded.Clone()
	trusted.DialContext, trusted.Proxy = n.Dial, n.Proxy
	return &Pool{guarded: guarded, trusted: trusted}
}

// Client gives a client that keeps to the rules. It is cheap to make.
func (p *Pool) Client(r Rules) *http.Client {
	r.MaxBytes = cmp.Or(r.MaxBytes, DefaultMaxBytes)
	return &http.Client{Transport: &transport{p, r}, Timeout: max(cmp.Or(r.Timeout, DefaultTimeout), 0), CheckRedirect: checkRedirect}
}

// Stay is a CheckRedirect that hands back a redirect, and does not follow it.
func Stay(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// checkRedirect keeps what was meant for one origin from reaching another.
func checkRedirect(next *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects {
		return fmt.Errorf("%w: it redirects more than %d times", ErrRefused, maxRedirects)
	}
	if !crossed(next) {
		return nil
	}
	if next.Method != http.MethodGet && next.Method != http.MethodHead {
		return fmt.Errorf("%w: it redirects a request with a body to another host", ErrRefused)
	}
	next.Header = http.Header{"Accept": next.Header["Accept"]}
	return nil
}

// crossed reports whether redirects have led a request through another origin.
func crossed(r *http.Request) bool {
	for before := r.Response; before != nil; before = before.Request.Response {
		if origin(before.Request.URL) != origin(r.URL) {
			return true
		}
	}
	return false
}

type transport struct {
	*Pool
	Rules
}

func (t *transport) RoundTrip(r *http.Request) (*http.Response, error) {
	r, visit := begin(r)
	via, err := t.route(r)
	if err != nil {
		if r.Body != nil {
			_ = r.Body.Close() // a RoundTripper must, even when it fails
		}
		return nil, visit.fail(err)
	}
	response, err := via.RoundTrip(r)
	if err != nil {
		return nil, visit.fail(err)
	}
	visit.answered(response, t.MaxBytes)
	return response, nil
}

func (t *transport) route(r *http.Request) (*http.Transport, error) {
	written := func(address string) bool {
		u, err := url.Parse(address)
		return err == nil && origin(u) == origin(r.URL)
	}
	if slices.ContainsFunc(t.Trusted, written) && !crossed(r) {
		return t.trusted, nil
	}
	return t.guarded, t.Check(r.URL.String())
}

// dialPublic connects to the very address that it checked, so a name cannot
// change its answer in between. One inner address spoils the name.
func (n Network) dialPublic(ctx context.Context, network, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	found, err := n.Resolve(ctx, "ip", host)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(found, func(a netip.Addr) bool { return !Public(a) }) {
		return nil, errInner
	}
	err = errors.New("the name has no address")
	for _, a := range found {
		var conn net.Conn
		if conn, err = n.Dial(ctx, network, net.JoinHostPort(a.Unmap().String(), port)); err == nil {
			return conn, nil
		}
	}
	return nil, err
}
