package pipeline

import (
	"context"
	"crypto/rand"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/step"
)

func TestAFloodOnOneSessionTakesOnlyItsTenantsShare(t *testing.T) {
	stuck := make(chan struct{})
	defer close(stuck)
	judge := func(s *step.Step) error {
		if s.Event.Tenant == "flood" {
			<-stuck
		}
		return nil
	}
	b, sender := serve(t, judge)
	send := func(ctx context.Context, tenant string) error {
		event, err := step.Make("test", rand.Text(), events.Attributes{SessionID: "s", UserID: "u"}, events.Message{Text: "hello"})
		if err == nil {
			_, err = sender.Send(ctx, api.Caller{Tenant: tenant}, event)
		}
		return err
	}
	// These hang up at once, and leave their events behind.
	gone, hangUp := context.WithCancel(t.Context())
	hangUp()
	var flood sync.WaitGroup
	for range shareEvents {
		flood.Go(func() { _ = send(gone, "flood") })
	}
	flood.Wait()
	brief, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if err := send(brief, "flood"); api.StatusOf(err) != http.StatusTooManyRequests {
		t.Errorf("past its share, the tenant got %v", err)
	}
	if err := send(t.Context(), "other"); err != nil {
		t.Errorf("another tenant got %v", err)
	}
	steps, err := b.JS.Stream(t.Context(), bus.Steps)
	if err != nil {
		t.Fatal(err)
	}
	if sent := steps.CachedInfo().State.LastSeq; sent != shareEvents+1 {
		t.Errorf("%d events reached STEPS", sent)
	}
}
