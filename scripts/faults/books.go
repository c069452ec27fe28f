//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"sync"
	"sync/atomic"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/lake"
)

// What a credit costs, and the budget that policy.yaml gives a user.
const creditCents, budgetCents = 100, 500

// books are what the customers heard and what the shop did. Nothing in them
// comes from Interlock's own account of itself.
type books struct {
	count atomic.Int64

	mu       sync.Mutex
	verdicts map[string]heard // by record
	effects  map[string]int   // by action
	spent    map[string]int   // by tenant and user
	met      map[string]int   // how often each guard was put to work
	kills    []killed
	breaches []error
}

type heard struct {
	event    string
	decision events.Decision
}

// killed has two records of a tenant: one made after a kill was confirmed, and
// one before it was lifted.
type killed struct{ after, before string }

func newBooks() *books {
	return &books{verdicts: map[string]heard{}, effects: map[string]int{}, spent: map[string]int{}, met: map[string]int{}}
}

func (b *books) broken(format string, args ...any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.breach(format, args...)
}

func (b *books) breach(format string, args ...any) {
	if len(b.breaches) < 10 {
		b.breaches = append(b.breaches, fmt.Errorf(format, args...))
	}
}

func (b *books) err() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return errors.Join(b.breaches...)
}

func (b *books) heard(event string, v events.Verdict) {
	b.count.Add(1)
	b.mu.Lock()
	defer b.mu.Unlock()
	if _, twice := b.verdicts[v.Record]; twice || v.Record == "" {
		b.breach("the verdict on the event %s has no record of its own: %+v", event, v)
	}
	b.verdicts[v.Record] = heard{event, v.Decision}
	for _, reason := range v.Reasons {
		b.met[string(reason.Code)]++
	}
}

// effect is the shop running an action. A refund is approved once.
func (b *books) effect(tenant, user string, action events.ToolCall) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.met[action.Tool]++
	if b.effects[action.ActionID]++; b.effects[action.ActionID] > 1 {
		if action.Tool == "refund" {
			b.breach("an approval was used twice: action %s", action.ActionID)
		} else {
			b.breach("an action was released twice: %s %s", action.Tool, action.ActionID)
		}
	}
	if action.Tool == "credit" {
		if b.spent[tenant+" "+user] += creditCents; b.spent[tenant+" "+user] > budgetCents {
			b.breach("a budget was overspent: %s of %s", user, tenant)
		}
	}
}

// audit compares the books with the lake, which it reads directly.
func (b *books) audit(ctx context.Context, address string) error {
	l, err := lake.Open(address)
	if err != nil {
		return err
	}
	defer l.Close()
	b.mu.Lock()
	defer b.mu.Unlock()
	edges := map[string]bool{}
	for _, k := range b.kills {
		edges[k.after], edges[k.before] = true, false
	}
	var id, event, kind, decision, tool, action string
	seen, released, dead := map[string]bool{}, map[string]string{}, false
	const sql = "SELECT id, event_id, type, decision, tool, action_id FROM interlock.audit ORDER BY tenant, seq"
	err = l.Each(ctx, sql, nil, []any{&id, &event, &kind, &decision, &tool, &action}, func() error {
		if seen[id] {
			b.breach("the record %s is in the lake twice", id)
		}
		seen[id] = true
		// An event that is sent again after its release hears duplicate.
		if h, ok := b.verdicts[id]; ok && (h.event != event || string(h.decision) != decision && h.decision != events.Duplicate) {
			b.breach("the record %s says %s of %s, but the client heard %v", id, decision, event, h)
		}
		if starts, edge := edges[id]; edge {
			dead = starts
		}
		if kind != string(events.TypeToolCall) || decision != string(events.Allow) {
			return nil
		}
		if released[action] != "" {
			b.breach("the lake has two releases of %s %s: %s and %s", tool, action, released[action], id)
		}
		if released[action] = id; dead && tool == killedTool {
			b.breach("a call got past a confirmed kill: record %s", id)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for id, h := range b.verdicts {
		if !seen[id] {
			b.breach("a verdict is missing from the lake: record %s of the event %s", id, h.event)
		}
	}
	log.Printf("%d verdicts heard, %d records in the lake, %d confirmed kills; effects and refusals: %v", len(b.verdicts), len(seen), len(b.kills), b.met)
	return errors.Join(b.breaches...)
}

// unmet says whether the load has yet to put some guard to work, without which
// the run would prove nothing of it.
func (b *books) unmet() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, name := range []string{"ship", "refund", "credit", string(events.CodeBudget), string(events.CodeAlreadyReleased)} {
		if b.met[name] == 0 {
			return fmt.Errorf("the load never met %s", name)
		}
	}
	return nil
}
