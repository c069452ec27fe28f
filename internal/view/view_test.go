package view

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/bus/bustest"
	"github.com/interlock-guard/interlock/internal/kill"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/vault"
)

// twoViews renew only when they are asked to, so each misses the other's acts.
func twoViews(t *testing.T) (a, b *View) {
	server := bustest.Start(t, bus.Sizing{})
	a, errA := Open(t.Context(), bustest.Connect(t, server), vault.Key{}, []string{"a"})
	b, errB := Open(t.Context(), bustest.Connect(t, server), vault.Key{}, []string{"b"})
	if err := errors.Join(errA, errB); err != nil {
		t.Fatal(err)
	}
	return a, b
}

func keyAct(name string) (*Act, record.Meta, error) {
	return &Act{Key: &Key{Key: api.Key{Name: name}, Hash: HashKey(name)}}, record.New("tenant", record.TypeKeyCreated, time.Now()), nil
}

func TestWriteDecidesOnTheLatestState(t *testing.T) {
	errTaken, errMissing := errors.New("taken"), errors.New("missing")
	for name, c := range map[string]struct {
		with, without error // what decide says when the other's key is there, and when not
	}{
		"an act made of an old state is not stored":  {with: errTaken},
		"a refusal made of an old state is not kept": {without: errMissing},
	} {
		t.Run(name, func(t *testing.T) {
			behind, other := twoViews(t)
			if _, err := other.Write(t.Context(), func(*State) (*Act, record.Meta, error) { return keyAct("first") }); err != nil {
				t.Fatal(err)
			}
			_, err := behind.Write(t.Context(), func(s *State) (*Act, record.Meta, error) {
				refusal := c.without
				if _, there := s.Authenticate("first"); there {
					refusal = c.with
				}
				if refusal != nil {
					return nil, record.Meta{}, refusal
				}
				return keyAct("second")
			})
			l, renewErr := other.renew(t.Context())
			if _, stored := l.state.Authenticate("second"); renewErr != nil || !errors.Is(err, c.with) || stored != (c.with == nil) {
				t.Fatalf("got %v and %v; stored: %v", err, renewErr, stored)
			}
		})
	}
}

func TestConfirmNamesWhoHasTheActAndWhoIsSilent(t *testing.T) {
	writer, other := twoViews(t)
	confirm := func(key string) api.Confirmation {
		t.Helper()
		seq, err := writer.Write(t.Context(), func(*State) (*Act, record.Meta, error) { return keyAct(key) })
		if err != nil {
			t.Fatal(err)
		}
		c, _, err := writer.Confirm(t.Context(), seq, "", kill.Mark{})
		if err != nil {
			t.Fatal(err)
		}
		return c
	}
	c := confirm("heard")
	if _, has := other.leased.Load().state.Authenticate("heard"); !has || len(c.Confirmed) != 2 || len(c.Missing) > 0 {
		t.Fatalf("got %+v; the other has the act: %v", c, has)
	}
	if err := other.asked.Unsubscribe(); err != nil {
		t.Fatal(err)
	}
	if c = confirm("unheard"); !slices.Equal(c.Missing, other.replica.Names) || other.leased.Load().holds() {
		t.Fatalf("got %+v while the silent one's lease holds: %v", c, other.leased.Load().holds())
	}
}
