package pipeline

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	"go.opentelemetry.io/otel/trace"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/node"
	"github.com/interlock-guard/interlock/internal/step"
	"github.com/interlock-guard/interlock/internal/telemetry"
)

// Sender puts events on STEPS and waits for their verdicts. Every edge sends
// through it.
type Sender struct {
	node   *node.Node
	inbox  string
	shares shares

	mu      sync.Mutex
	count   uint64
	waiting map[string]chan *nats.Msg // by reply subject
}

// NewSender listens for verdicts until the node closes.
func NewSender(n *node.Node) (*Sender, error) {
	s := &Sender{node: n, inbox: n.Steps.Conn.NewInbox() + ".", waiting: map[string]chan *nats.Msg{}}
	sub, err := n.Steps.Conn.Subscribe(s.inbox+"*", s.receive)
	if err != nil {
		return nil, err
	}
	n.OnClose(func() { _ = sub.Unsubscribe() })
	// What can arrive is bounded by what was sent, and none of it may be dropped.
	return s, sub.SetPendingLimits(-1, -1)
}

// Send returns the verdict on a checked event, as a structured CloudEvent. An
// error is an [*events.Problem].
func (s *Sender) Send(ctx context.Context, c api.Caller, e step.Checked) ([]byte, error) {
	ctx, span := s.node.Telemetry.Tracer.Start(telemetry.Continue(ctx, e.Envelope.Traceparent), "gateway", trace.WithSpanKind(trace.SpanKindServer))
	defer span.End()
	leave, err := s.shares.enter(ctx, c.Tenant, len(e.Envelope.Data))
	if err != nil {
		return nil, err
	}
	to, answered := s.expect()
	finish := func() { leave(); s.forget(to) }
	if err := s.publish(ctx, c, e, to); err != nil {
		finish()
		return nil, err
	}
	verdict, err := await(ctx, e.Envelope.Type, answered, leave)
	if errors.Is(err, errAbandoned) {
		// The event is judged all the same, so hanging up frees no place.
		go func() {
			defer finish()
			_, _ = await(context.Background(), e.Envelope.Type, answered, leave)
		}()
		return nil, err
	}
	finish()
	return verdict, err
}

func (s *Sender) publish(ctx context.Context, c api.Caller, e step.Checked, to string) error {
	event := e.For(c.Tenant, s.node.Vault.Root, time.Now())
	event.KeyID, event.Traceparent = c.KeyID, telemetry.Traceparent(ctx)
	data, err := json.Marshal(event)
	if err != nil {
		return api.Errorf(http.StatusBadRequest, "an attribute is not valid UTF-8")
	}
	err = s.node.Steps.Conn.PublishMsg(&nats.Msg{
		Subject: bus.StepsFor(step.Service[event.Type]), Reply: to, Data: data,
		Header: nats.Header{replyHeader: {to}, "Content-Type": {events.ContentType}},
	})
	if err != nil {
		return unavailable("the bus cannot be reached")
	}
	return nil
}

var errAbandoned = unavailable("the caller stopped waiting for the verdict")

// await calls judged if a tool runs, since its event has left STEPS by then.
func await(ctx context.Context, kind events.Type, answered chan *nats.Msg, judged func()) ([]byte, error) {
	timeout := time.NewTimer(bus.StepTimeout + time.Second)
	defer timeout.Stop()
	for {
		select {
		case answer := <-answered:
			wait := answer.Header.Get(waitHeader)
			if wait == "" {
				return read(answer)
			}
			running, _ := time.ParseDuration(wait) // a service of ours wrote it
			timeout.Reset(running + bus.StepTimeout + time.Second)
			judged()
		case <-timeout.C:
			return nil, unavailable("the " + step.Service[kind] + " service gave no verdict in time")
		case <-ctx.Done():
			return nil, errAbandoned
		}
	}
}

func read(answer *nats.Msg) ([]byte, error) {
	if isVerdict(answer) {
		return answer.Data, nil
	}
	if answer.Header.Get(problemHeader) == "" {
		return nil, unavailable("the queue of events is full or down")
	}
	problem := new(events.Problem)
	if json.Unmarshal(answer.Data, problem) != nil {
		return nil, unavailable("the answer could not be read")
	}
	return nil, problem
}

// isVerdict goes by the first bytes, since a header would cost more than the rest of the answer.
func isVerdict(answer *nats.Msg) bool {
	return bytes.HasPrefix(answer.Data, []byte(`{"specversion"`))
}

func unavailable(cause string) *events.Problem {
	return api.Errorf(http.StatusServiceUnavailable, "%s; do not go on, and send the same event again later", cause)
}

func (s *Sender) expect() (string, chan *nats.Msg) {
	answered := make(chan *nats.Msg, 2) // word to wait, and the verdict
	s.mu.Lock()
	defer s.mu.Unlock()
	s.count++
	to := s.inbox + strconv.FormatUint(s.count, 36)
	s.waiting[to] = answered
	return to, answered
}

func (s *Sender) forget(to string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.waiting, to)
}

// receive gets JetStream's acknowledgement as well as the verdict. The first
// matters only when it is a refusal.
func (s *Sender) receive(msg *nats.Msg) {
	if !isVerdict(msg) && msg.Header == nil && !bytes.Contains(msg.Data, []byte(`"error"`)) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	select {
	case s.waiting[msg.Subject] <- msg:
	default: // nobody waits any more, or has been answered
	}
}
