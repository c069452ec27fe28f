package pipeline

import (
	"crypto/rand"
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/bus/bustest"
	"github.com/interlock-guard/interlock/internal/config"
	"github.com/interlock-guard/interlock/internal/node"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/step"
)

// faulty fails in the way that its message asks for, after it has written.
func faulty(s *step.Step) error {
	message, err := step.Data[events.Message](s)
	if _, readErr := s.Ledger.Get(message.Text); err != nil || readErr != nil {
		return errors.Join(err, readErr)
	}
	s.Ledger.Put(message.Text, []byte("{}"))
	s.Verdict.Text = &message.Text
	switch message.Text {
	case "panic":
		panic(message.Text)
	case "error":
		return errors.New("it failed")
	case "oversize":
		s.Content.Text = strings.Repeat("x", bus.MaxPayload)
	}
	return nil
}

// serve has a judge answer messages until the test ends.
func serve(t *testing.T, judge step.Judge) (*bus.Bus, *Sender) {
	t.Helper()
	b := bustest.New(t)
	n, err := node.Open(t.Context(), config.Defaults(), b, "intent")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(n.Close)
	sender, err := NewSender(n)
	if err := errors.Join(err, Serve(t.Context(), n, "intent", step.Judges{events.TypeMessage: judge})); err != nil {
		t.Fatal(err)
	}
	return b, sender
}

func TestFailureIsARecordedDenyAndBlocksNothing(t *testing.T) {
	b, sender := serve(t, faulty)
	if _, err := b.Append(t.Context(), &nats.Msg{Subject: bus.StepsFor("intent"), Data: []byte("no event at all")}); err != nil {
		t.Fatal(err)
	}
	home := bus.HomeOf("tenant")
	for _, text := range []string{"panic", "error", "oversize", "fine"} {
		event, err := step.Make("test", rand.Text(), events.Attributes{SessionID: "s", UserID: "u"}, events.Message{Text: text})
		if err != nil {
			t.Fatal(err)
		}
		var answer events.Envelope[events.Verdict]
		encoded, err := sender.Send(t.Context(), api.Caller{Tenant: "tenant"}, event)
		if err := errors.Join(err, json.Unmarshal(encoded, &answer)); err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		v, fine := answer.Data, text == "fine"
		if v.Allowed() != fine || v.Has(events.CodeInternal) == fine || (v.Text != nil) != fine {
			t.Errorf("%s: got %+v", text, v)
		}
		stored, _ := b.Last(t.Context(), home.Stream(), home.Records())
		r, _ := record.Decode(stored.Data)
		if meta, _ := r.Meta(); meta.ID != v.Record || meta.Decision != v.Decision {
			t.Errorf("%s: the last record is %+v", text, meta)
		}
		if entry, _ := sender.node.Journal.Find(t.Context(), "tenant", text); (entry != nil) != fine {
			t.Errorf("%s: the ledger has %q", text, entry)
		}
	}
}

// A leader that was deposed may lack a record which the session's cache has seen.
func TestRetryWhoseRecordTheServerLacksMayBeSentAgain(t *testing.T) {
	b, sender := serve(t, faulty)
	send := func(text string) int {
		event, err := step.Make("test", "one id", events.Attributes{SessionID: "s", UserID: "u"}, events.Message{Text: text})
		if err != nil {
			t.Fatal(err)
		}
		_, err = sender.Send(t.Context(), api.Caller{Tenant: "tenant"}, event)
		return api.StatusOf(err)
	}
	if first, again, other := send("fine"), send("fine"), send("other"); first != 0 || again != 0 || other != http.StatusConflict {
		t.Fatalf("the event, its retry and another under its id got the problems %d, %d and %d", first, again, other)
	}
	log, err := b.JS.Stream(t.Context(), bus.HomeOf("tenant").Stream())
	if err != nil {
		t.Fatal(err)
	}
	if err := log.Purge(t.Context()); err != nil {
		t.Fatal(err)
	}
	if status := send("fine"); status != http.StatusServiceUnavailable {
		t.Fatalf("got %d", status)
	}
}
