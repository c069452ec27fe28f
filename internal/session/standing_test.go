package session

import (
	"fmt"
	"testing"
	"time"

	"github.com/interlock-guard/interlock/internal/provenance"
	"github.com/interlock-guard/interlock/internal/vault"
)

func TestStandingSessionForgetsOnlyAfterAWholeEra(t *testing.T) {
	const era = 24 * time.Hour
	var s State
	now := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	pass := func(d time.Duration) {
		now = now.Add(d)
		s.Apply(&Change{Renewal: s.Standing.Renew(now, era)}, 0)
	}
	tracker := provenance.Tracker{Key: vault.Key{}, State: &s.Provenance}
	const card = `"4111 1111 1111 1111"`
	remembers := func() [4]bool {
		held := tracker.Check(provenance.Tool{Effect: provenance.Write}, []byte(`{"note":`+card+`}`), true).Holds
		return [4]bool{s.Past.Called["export"], s.Past.Read == "confidential", s.Flagged, len(held) > 0}
	}
	s.Apply(&Change{Owner: &Owner{UserRef: "u", Standing: true}, Tainted: true}, 0)
	pass(0)
	pass(era - time.Minute)
	change := &Change{
		Called: []string{"export"}, Read: "confidential", Flagged: true, Reads: map[string]Read{"lost": {Fingerprint: "f", ReleasedAt: now}},
		Provenance: tracker.Result("export", provenance.Tool{Effect: provenance.Read}, provenance.Call{}, true, []byte(card)),
	}
	s.Apply(change, 0)
	for i := range 1000 {
		s.Apply(&Change{Event: &Event{Key: uint64(i)}, Held: map[string]Held{fmt.Sprint(i): {ActionID: "a", Until: now.Add(time.Hour)}}}, 0)
	}
	for _, d := range []time.Duration{time.Minute, era - time.Minute} {
		if pass(d); remembers() != [4]bool{true, true, true, true} {
			t.Fatalf("at %v it remembers only %v", now, remembers())
		}
	}
	if pass(2 * time.Minute); remembers() != [4]bool{} || !s.Tainted {
		t.Fatalf("it remembers %v, and tainted is %v", remembers(), s.Tainted)
	}
	if kept := len(s.Answered) + len(s.Reads) + len(s.Standing.Held) + s.Provenance.Len(); kept > 0 {
		t.Fatalf("%d entries are left", kept)
	}
}
