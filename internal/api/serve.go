package api

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"runtime/debug"
	"strconv"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"

	"github.com/interlock-guard/interlock/events"
)

// request is an authenticated HTTP request on the bus.
type request struct {
	Caller Caller     `json:"caller"`
	Params url.Values `json:"params"`
	Body   []byte     `json:"body"`
	// Pulse asks for signs of life until the answer has ended.
	Pulse bool `json:"pulse,omitzero"`
}

// An answer travels in pieces. All but the last ask for a reply, so that a slow
// reader slows the service and no buffer grows. The last has the status.
const (
	pieceSize    = 512 << 10
	statusHeader = "Interlock-Status"
	typeHeader   = "Content-Type"
	pulseHeader  = "Interlock-Pulse"
	pulseEvery   = 2 * time.Second
	// grace is how long a server that closes lets the requests under way go on.
	grace = 3 * time.Second
	// maxDuration bounds the work of one request.
	maxDuration = 30 * time.Minute
)

// Server answers routes on the bus until it is closed.
type Server struct {
	conn    *nats.Conn
	ctx     context.Context
	cancel  context.CancelFunc
	subs    []*nats.Subscription
	mu      sync.Mutex // orders a new request against Close
	closed  bool
	running sync.WaitGroup
}

// NewServer makes a server with no routes.
func NewServer(conn *nats.Conn) *Server {
	ctx, cancel := context.WithCancel(context.Background())
	return &Server{conn: conn, ctx: ctx, cancel: cancel}
}

// Close takes no more requests, and answers those that have come. One that is
// still at work after a while, such as a long poll, is cut short.
func (s *Server) Close() {
	defer s.cancel()
	defer time.AfterFunc(grace, s.cancel).Stop()
	s.mu.Lock()
	subs := s.subs
	s.mu.Unlock()
	drained := make(chan struct{}, len(subs))
	for _, sub := range subs {
		sub.SetClosedHandler(func(string) { drained <- struct{}{} })
		_ = sub.Drain() // fails only when the connection is gone, and it with it
	}
	for range subs {
		select {
		case <-drained:
		case <-s.ctx.Done():
		}
	}
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.running.Wait()
}

// Serve answers the route, as one of any number of replicas.
func (r Route[Req, Resp]) Serve(s *Server, handle func(context.Context, Caller, Req) (Resp, error)) error {
	return Stream[Req](r).Serve(s, func(ctx context.Context, c Caller, req Req, w *Writer) error {
		resp, err := handle(ctx, c, req)
		if err != nil {
			return err
		}
		return json.MarshalWrite(w, resp, json.Deterministic(true))
	})
}

// Serve answers the route, as one of any number of replicas. An error after
// part of the answer has left breaks off the HTTP response.
func (r Stream[Req]) Serve(s *Server, handle func(context.Context, Caller, Req, *Writer) error) error {
	run := func(ctx context.Context, data []byte, w *Writer) (err error) {
		defer func() {
			if recover() != nil {
				err = fmt.Errorf("panic at %s", debug.Stack())
			}
		}()
		var in request
		if err := json.Unmarshal(data, &in); err != nil {
			return err
		}
		if in.Pulse {
			go w.pulse()
		}
		req, err := bind[Req](in.Params, in.Body)
		if err != nil {
			return err
		}
		return handle(ctx, in.Caller, req, w)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	sub, err := s.conn.QueueSubscribe(r.subject(), r.Service, func(msg *nats.Msg) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.closed {
			return
		}
		s.running.Go(func() {
			ctx, cancel := context.WithTimeout(s.ctx, maxDuration)
			defer cancel()
			w := &Writer{ContentType: "application/json", ctx: ctx, conn: s.conn, to: msg.Reply}
			w.finish(r.Spec, run(ctx, msg.Data, w))
		})
	})
	if err != nil {
		return fmt.Errorf("serve %s: %w", r.Pattern, err)
	}
	s.subs = append(s.subs, sub)
	return nil
}

// Writer carries an answer to the gateway.
type Writer struct {
	// ContentType may be set before the first write.
	ContentType string

	ctx     context.Context
	conn    *nats.Conn
	to      string
	pending []byte
}

// pulse lets the gateway tell a long piece of work from a replica that has died.
func (w *Writer) pulse() {
	for tick := time.Tick(pulseEvery); ; {
		select {
		case <-w.ctx.Done():
			return
		case <-tick:
			_ = w.conn.PublishMsg(&nats.Msg{Subject: w.to, Header: nats.Header{pulseHeader: {"1"}}}) // silence says the same
		}
	}
}

var _ io.Writer = (*Writer)(nil)

func (w *Writer) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		n := min(len(rest), pieceSize-len(w.pending))
		w.pending, rest = append(w.pending, rest[:n]...), rest[n:]
		if len(w.pending) == pieceSize {
			if err := w.Flush(); err != nil {
				return 0, err
			}
		}
	}
	return len(p), nil
}

// Flush sends what was written. It fails once the caller has gone.
func (w *Writer) Flush() error {
	ctx, cancel := context.WithTimeout(w.ctx, time.Minute)
	defer cancel()
	_, err := w.conn.RequestMsgWithContext(ctx, &nats.Msg{Subject: w.to, Header: nats.Header{typeHeader: {w.ContentType}}, Data: w.pending})
	w.pending = w.pending[:0]
	return err
}

func (w *Writer) finish(spec Spec, err error) {
	status := http.StatusOK
	if err != nil {
		problem, ok := errors.AsType[*events.Problem](err)
		if !ok {
			slog.Error("route failed", "route", spec.Pattern, "error", err)
			problem = Errorf(http.StatusServiceUnavailable, "the %s service could not answer; its log has the cause", spec.Service)
		}
		status, w.ContentType = problem.Status, events.ProblemContentType
		w.pending, _ = json.Marshal(problem, lenient)
	}
	header := nats.Header{statusHeader: {strconv.Itoa(status)}, typeHeader: {w.ContentType}}
	if err := w.conn.PublishMsg(&nats.Msg{Subject: w.to, Header: header, Data: w.pending}); err != nil {
		slog.Error("route's answer was lost", "route", spec.Pattern, "error", err)
	}
}
