package api

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/bus/bustest"
)

var testRoute = Route[None, string]{Spec{Pattern: "GET /test", Service: "test"}}

// forwardTo makes a request of a service that has a connection of its own.
func forwardTo(t *testing.T, handle func(context.Context, *bus.Bus, *Server) (string, error)) *httptest.ResponseRecorder {
	t.Helper()
	t.Parallel()
	nats := bustest.Start(t, bus.Sizing{})
	service := bustest.Connect(t, nats)
	server := NewServer(service.Conn)
	t.Cleanup(server.cancel)
	err := testRoute.Serve(server, func(ctx context.Context, _ Caller, _ None) (string, error) { return handle(ctx, service, server) })
	if err != nil || service.Conn.Flush() != nil {
		t.Fatal(err)
	}
	answer := httptest.NewRecorder()
	if err := testRoute.Forward(t.Context(), bustest.Connect(t, nats).Conn, Caller{}, nil, nil, answer); err != nil {
		WriteProblem(answer, err)
	}
	return answer
}

func wantRetry(t *testing.T, answer *httptest.ResponseRecorder) {
	t.Helper()
	if answer.Code != http.StatusServiceUnavailable || answer.Header().Get("Retry-After") == "" {
		t.Errorf("got %d %v", answer.Code, answer.Header())
	}
}

func TestAServiceThatDiesIsNotWaitedFor(t *testing.T) {
	wantRetry(t, forwardTo(t, func(_ context.Context, b *bus.Bus, _ *Server) (string, error) {
		b.Close()
		return "unheard", nil
	}))
}

func TestAServiceThatRefusesSaysWhenToTryAgain(t *testing.T) {
	wantRetry(t, forwardTo(t, func(context.Context, *bus.Bus, *Server) (string, error) {
		return "", Errorf(http.StatusServiceUnavailable, "busy")
	}))
}

func TestASlowServiceIsWaitedFor(t *testing.T) {
	answer := forwardTo(t, func(context.Context, *bus.Bus, *Server) (string, error) {
		time.Sleep(5*pulseEvery + time.Second)
		return "done", nil
	})
	if answer.Body.String() != `"done"` {
		t.Errorf("got %d %s", answer.Code, answer.Body)
	}
}

func TestAServiceThatClosesFinishesItsWork(t *testing.T) {
	answer := forwardTo(t, func(ctx context.Context, _ *bus.Bus, server *Server) (string, error) {
		go server.Close()
		time.Sleep(100 * time.Millisecond)
		return "done", ctx.Err()
	})
	if answer.Body.String() != `"done"` {
		t.Errorf("got %d %s", answer.Code, answer.Body)
	}
}
