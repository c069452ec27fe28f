package trim

import (
	"context"
	"strings"

	"github.com/interlock-guard/interlock/internal/action"
	"github.com/interlock-guard/interlock/internal/budget"
	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/kill"
	"github.com/interlock-guard/interlock/internal/ledger"
	"github.com/interlock-guard/interlock/internal/memory"
)

// needed reports whether an entry that nobody has written for the horizon still
// matters. A kind that is not named here does, like the fence.
func (p pass) needed(ctx context.Context, home bus.Home, key string, entry []byte) (bool, error) {
	switch kind, _, _ := strings.Cut(key, "."); kind {
	case "action":
		return is(entry, func(e *action.Entry) bool { return e.Approval.Open() || e.Unsettled() }), nil
	case "twins":
		return p.hasOpenTwin(ctx, home, entry)
	case "budget":
		return budget.Counts(key, entry, p.now), nil
	case "breaker":
		return is(entry, func(s *kill.Switch) bool { return s.Active(p.now) }), nil
	case "memory":
		return is(entry, func(m *memory.Entry) bool { return m.Live(p.now) }), nil
	}
	return true, nil
}

// is also holds for an entry that cannot be read, so that it is not lost.
func is[T any](entry []byte, holds func(*T) bool) bool {
	value, _ := ledger.Decode[T](entry, nil)
	return value == nil || holds(value)
}

func (p pass) hasOpenTwin(ctx context.Context, home bus.Home, entry []byte) (bool, error) {
	twins, _ := ledger.Decode[action.Twins](entry, nil)
	if twins == nil {
		return true, nil
	}
	for _, key := range twins.Open {
		last, err := p.Bus.Last(ctx, home.Stream(), home.Entry(key))
		if err != nil || last.Seq > 0 && is(last.Data, (*action.Entry).Unsettled) {
			return true, err
		}
	}
	return false, nil
}
