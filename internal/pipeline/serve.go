// Package pipeline carries events over STEPS and verdicts back. It has the one
// loop that every step service runs: consume, load, decide, append, reply and
// acknowledge.
package pipeline

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/node"
	"github.com/interlock-guard/interlock/internal/step"
	"github.com/interlock-guard/interlock/internal/telemetry"
	"github.com/interlock-guard/interlock/internal/view"
)

const (
	// replyHeader says where the verdict goes; the reply subject is JetStream's own.
	replyHeader = "Interlock-Reply"
	// problemHeader marks an answer that is no verdict.
	problemHeader = "Interlock-Problem"
	// waitHeader, on a message ahead of the verdict, says how long a tool may run.
	waitHeader = "Interlock-Wait"

	// maxIdle goroutines wait for more work, with their grown stacks. Each is one
	// more for the collector to scan.
	maxIdle = 64
)

type service struct {
	*node.Node
	name      string
	judges    step.Judges
	durations metric.Float64Histogram

	next    chan jetstream.Msg
	idle    atomic.Int32
	workers sync.WaitGroup
	// drained ends when tools that still run are to be cut off.
	drained context.Context
}

// Serve judges a service's events until the node closes, and then finishes
// those that it has taken.
func Serve(ctx context.Context, n *node.Node, name string, judges step.Judges) error {
	durations, err := n.Telemetry.Meter.Float64Histogram("interlock.verdict.duration", metric.WithUnit("s"),
		metric.WithDescription("From the gateway's receipt of an event to its verdict being on disk."),
		metric.WithExplicitBucketBoundaries(.0005, .001, .0025, .005, .01, .025, .05, .1, .25, 1, 5))
	if err != nil {
		return err
	}
	consumer, err := n.Steps.JS.Consumer(ctx, bus.Steps, name)
	if err != nil {
		return fmt.Errorf("find the consumer of %s: %w", name, err)
	}
	s := &service{Node: n, name: name, judges: judges, durations: durations, next: make(chan jetstream.Msg)}
	var cutOff context.CancelFunc
	s.drained, cutOff = context.WithCancel(context.Background())
	n.OnClose(cutOff)
	consuming, err := consumer.Consume(s.dispatch, bus.Pulling...)
	if err != nil {
		return fmt.Errorf("consume for %s: %w", name, err)
	}
	n.OnClose(func() {
		consuming.Drain()
		<-consuming.Closed()
		close(s.next)
		defer time.AfterFunc(drainTime, cutOff).Stop()
		s.workers.Wait()
	})
	return nil
}

// dispatch never waits for a worker, so a slow event holds up no other.
func (s *service) dispatch(msg jetstream.Msg) {
	select {
	case s.next <- msg:
	default:
		s.workers.Go(func() { s.work(msg) })
	}
}

func (s *service) work(msg jetstream.Msg) {
	for msg != nil {
		s.handle(msg)
		if msg = nil; s.idle.Add(1) <= maxIdle {
			msg = <-s.next
		}
		s.idle.Add(-1)
	}
}

func (s *service) handle(msg jetstream.Msg) {
	reply := &nats.Msg{Subject: msg.Headers().Get(replyHeader)}
	var err error
	ack := msg.Ack
	// A tool may run for longer than a step may take. The event must not go to
	// another replica meanwhile, nor its sender give up.
	extend := func(by time.Duration) {
		err := errors.Join(msg.Ack(), s.Steps.Conn.PublishMsg(&nats.Msg{Subject: reply.Subject, Header: nats.Header{waitHeader: {by.String()}}}))
		ack = func() error { return err }
	}
	if reply.Data, err = s.answer(msg.Data(), extend); err != nil {
		reply.Header = nats.Header{problemHeader: {"1"}}
		reply.Data, _ = json.Marshal(s.problem(err)) // it holds only our own words
	}
	// If either is lost, the caller sends the event again and gets the same answer.
	if err := errors.Join(s.Steps.Conn.PublishMsg(reply), ack()); err != nil {
		slog.Warn("a verdict was not delivered", "service", s.name, "error", err)
	}
}

// answer returns the verdict as a CloudEvent, once its record is on disk.
func (s *service) answer(data []byte, extend func(time.Duration)) ([]byte, error) {
	var e step.Event
	if err := json.Unmarshal(data, &e); err != nil || s.judges[e.Type] == nil {
		return nil, errors.New("STEPS holds an event that is not for this service")
	}
	ctx, cancel := context.WithDeadline(context.Background(), e.Received.Add(bus.StepTimeout))
	defer cancel()
	ctx, span := s.Telemetry.Tracer.Start(telemetry.Continue(ctx, e.Traceparent), s.name, trace.WithSpanKind(trace.SpanKindConsumer))
	defer span.End()

	outcome, err := s.judge(ctx, &e)
	if err != nil {
		span.SetStatus(codes.Error, "no verdict")
		return nil, err
	}
	verdict := &outcome.Verdict
	labels := []attribute.KeyValue{attribute.String("type", string(e.Type)), attribute.String("decision", string(verdict.Decision))}
	s.durations.Record(ctx, time.Since(e.Received).Seconds(), metric.WithAttributes(labels...))
	if span.IsRecording() {
		span.SetAttributes(append(labels, attribute.String("interlock.record", verdict.Record),
			attribute.String("gen_ai.conversation.id", e.SessionID), attribute.String("gen_ai.agent.id", e.AgentID))...)
	}
	if outcome.Effect != nil {
		extend(time.Duration(outcome.Effect.Job.Tool.Timeout))
		ctx = context.WithoutCancel(ctx) // the deadline was for the decision
		if verdict, err = s.perform(ctx, &e, outcome); err != nil {
			return nil, err
		}
	}
	encoded, err := encodeVerdict(ctx, s.name, &e, verdict)
	if err == nil {
		s.feed(ctx, e.Tenant, verdict.Decision, encoded)
	}
	return encoded, err
}

func (s *service) problem(err error) *events.Problem {
	if problem, ok := errors.AsType[*events.Problem](err); ok {
		return problem
	}
	cause := "the verdict could not be recorded"
	switch {
	case errors.Is(err, bus.ErrFull):
		cause = "the audit log is full, so nothing new can be recorded"
	case errors.Is(err, view.ErrStale):
		cause = view.ErrStale.Error()
	case errors.Is(err, context.DeadlineExceeded):
		cause = "there was no verdict in time"
	default:
		slog.Error("no verdict", "service", s.name, "error", err)
	}
	return unavailable(cause)
}
