package egress

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"slices"
	"sync"
	"time"
)

// Result is how a request ended.
type Result string

// The results. After Refused and Unreachable, nothing was sent.
const (
	Answered    Result = "answered"
	Refused     Result = "refused"
	Unreachable Result = "unreachable"
	TimedOut    Result = "timed_out"
	TooLarge    Result = "too_large"
	BrokeOff    Result = "broke_off"
)

// Visit is what goes on record of one request. Each redirect is another.
type Visit struct {
	Host string `json:"host"`
	// Address is the one connected to, if any.
	Address string `json:"address,omitempty"`
	// Sent and Received count the bytes of the bodies.
	Sent     int64  `json:"sent,omitzero"`
	Received int64  `json:"received,omitzero"`
	Status   int    `json:"status,omitzero"`
	Result   Result `json:"result"`
}

// Log collects visits.
type Log struct {
	mu     sync.Mutex
	visits []Visit
}

type logKey struct{}

// Watch gives a context whose requests are noted in the log.
func Watch(ctx context.Context) (context.Context, *Log) {
	log := new(Log)
	return context.WithValue(ctx, logKey{}, log), log
}

// Visits are the requests so far, in order.
func (l *Log) Visits() []Visit {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.visits)
}

// entry is a visit under way.
type entry struct {
	ctx   context.Context
	log   *Log
	index int
}

func begin(r *http.Request) (*http.Request, entry) {
	log, watched := r.Context().Value(logKey{}).(*Log)
	if !watched {
		log = new(Log)
	}
	log.mu.Lock()
	defer log.mu.Unlock()
	e := entry{r.Context(), log, len(log.visits)}
	log.visits = append(log.visits, Visit{Host: hostOf(r.URL)})
	trace := &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) {
		e.note(func(v *Visit) { v.Address, v.Sent = got.Conn.RemoteAddr().String(), max(r.ContentLength, 0) })
	}}
	return r.WithContext(httptrace.WithClientTrace(r.Context(), trace)), e
}

func (e entry) note(change func(*Visit)) {
	e.log.mu.Lock()
	defer e.log.mu.Unlock()
	change(&e.log.visits[e.index])
}

func (e entry) fail(err error) error {
	failure, _ := errors.AsType[net.Error](err)
	e.note(func(v *Visit) {
		switch {
		case errors.Is(err, ErrRefused):
			v.Result = Refused
		case errors.Is(err, ErrTooLarge):
			v.Result = TooLarge
		case v.Address == "":
			v.Result = Unreachable
		case failure != nil && failure.Timeout() || expired(e.ctx):
			v.Result = TimedOut
		default:
			v.Result = BrokeOff
		}
	})
	return err
}

// expired looks at the clock, since a client's own timer may fire before the context's.
func expired(ctx context.Context) bool {
	deadline, ok := ctx.Deadline()
	return ok && !time.Now().Before(deadline)
}

func (e entry) answered(response *http.Response, limit int64) {
	e.note(func(v *Visit) { v.Status, v.Result = response.StatusCode, Answered })
	if limit != Unlimited {
		response.Body = http.MaxBytesReader(nil, response.Body, limit)
	}
	response.Body = &body{response.Body, e}
}

// body counts what is read of an answer.
type body struct {
	io.ReadCloser
	entry entry
}

func (b *body) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.entry.note(func(v *Visit) { v.Received += int64(n) })
	if err == nil || errors.Is(err, io.EOF) {
		return n, err
	}
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		err = ErrTooLarge
	}
	return n, b.entry.fail(err)
}
