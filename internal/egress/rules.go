package egress

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/interlock-guard/interlock/internal/argcheck"
)

// The limits that apply where [Rules] set none.
const (
	DefaultMaxBytes = 1 << 20
	DefaultTimeout  = 30 * time.Second
)

// Unlimited lifts a limit, for a stream that stays open.
const Unlimited = -1

// The failures that callers tell apart. No error of this package's own holds a
// path, a query or a body.
var (
	// ErrRefused means that the rules forbid the address, and nothing was sent to it.
	ErrRefused = errors.New("the address is refused")
	// ErrTooLarge comes from reading an answer past the limit.
	ErrTooLarge = errors.New("the answer is too large")

	errInner = fmt.Errorf("%w: it is private, loopback, link-local or a metadata service", ErrRefused)
)

// Rules say where a client may go. The zero value allows every public host, over
// HTTPS on its usual port.
type Rules struct {
	// Hosts, if any, are the only ones allowed: exact names, or "*.name" for all
	// below it, each with a port if that is not the scheme's own.
	Hosts []string
	// PlainHTTP allows http beside https.
	PlainHTTP bool
	// Trusted are URLs that the operator wrote. Their origins pass every rule
	// and may be private, unless another origin redirects to them.
	Trusted []string
	// MaxBytes limits the body of each answer, after decompression.
	MaxBytes int64
	// Timeout limits a request, with its redirects and its body.
	Timeout time.Duration
}

// Check says why an address that the operator did not write is refused, as far
// as that can be told without resolving it. Its error is an [ErrRefused].
func (r Rules) Check(address string) error {
	u, err := url.Parse(address)
	switch {
	case err != nil || u.Hostname() == "" || u.User != nil:
		return fmt.Errorf("%w: it must be a URL with a host and no user name", ErrRefused)
	case innerHost(u.Hostname()):
		return errInner
	case u.Scheme != "https" && (u.Scheme != "http" || !r.PlainHTTP):
		return fmt.Errorf("%w: its scheme is not allowed; use https", ErrRefused)
	case len(r.Hosts) == 0 && strings.HasSuffix(hostOf(u), ":"+u.Port()):
		return fmt.Errorf("%w: its port is not the usual one", ErrRefused)
	case len(r.Hosts) == 0:
		return nil
	}
	if err := (&argcheck.URL{Hosts: r.Hosts}).Check(u.Scheme + "://" + u.Host); err != nil {
		return fmt.Errorf("%w: it %w", ErrRefused, err)
	}
	return nil
}
