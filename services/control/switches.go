package control

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/kill"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/screen"
	"github.com/interlock-guard/interlock/internal/session"
	"github.com/interlock-guard/interlock/internal/view"
)

var errNoSwitch = api.Errorf(http.StatusNotFound, "no such switch is active")

// maxTripped bounds a tenant's switches, as far as rules flip them: attackers
// trip rules, and must not be able to fill every replica's memory.
const maxTripped = 1000

func (c control) kill(ctx context.Context, caller api.Caller, want api.NewSwitch) (api.Flipped, error) {
	return c.flip(ctx, caller, want, func(kill.Board) (bool, error) { return true, nil })
}

// trip flips a switch for a rule, unless one like it is on.
func (c control) trip(ctx context.Context, caller api.Caller, want api.NewSwitch) (api.Flipped, error) {
	return c.flip(ctx, caller, want, func(board kill.Board) (bool, error) {
		now := time.Now()
		if _, on := board.Stopping(caller.Tenant, []kill.Mark{{Scope: want.Scope, Target: want.Target}}, now); on {
			return false, nil
		}
		if own := slices.DeleteFunc(board.Active(now), func(s kill.Switch) bool { return s.Tenant != caller.Tenant }); len(own) >= maxTripped {
			return false, api.Errorf(http.StatusTooManyRequests, "the tenant has %d switches on, so rules flip no more", maxTripped)
		}
		return true, nil
	})
}

func (c control) flip(ctx context.Context, caller api.Caller, want api.NewSwitch, needed func(kill.Board) (bool, error)) (api.Flipped, error) {
	flipped, err := switchFor(caller, want)
	if err != nil {
		return api.Flipped{}, err
	}
	stored, err := c.hideUser(ctx, flipped)
	if err != nil {
		return api.Flipped{}, err
	}
	seq, err := c.View.Write(ctx, func(state *view.State) (*view.Act, record.Meta, error) {
		if ok, err := needed(state.Switches); !ok {
			return nil, record.Meta{}, err
		}
		return &view.Act{Switch: &stored}, c.switchRecord(caller, record.TypeKill, stored), nil
	})
	if err != nil {
		return api.Flipped{}, err
	}
	fenced := make(chan error, 1)
	go func() { fenced <- c.moveFences(ctx, flipped.Tenant, seq) }()
	confirmed, err := c.confirm(ctx, seq, flipped)
	if err := <-fenced; err != nil {
		slog.Warn("the kill holds, but LOG could not be fenced", "switch", flipped.ID, "error", err)
		return api.Flipped{}, api.Errorf(http.StatusServiceUnavailable,
			"the switch %s is on, but is not confirmed: a call that was under way may still be released; send it again", flipped.ID)
	}
	return confirmed, err
}

func switchFor(caller api.Caller, want api.NewSwitch) (kill.Switch, error) {
	s := kill.Switch{
		ID: newID("ks_"), Tenant: caller.Tenant, Mark: kill.Mark{Scope: want.Scope, Target: want.Target},
		Reason: screen.Note(want.Reason), By: caller.Name, CreatedAt: time.Now().UTC(),
	}
	if s.Scope == kill.User && s.Target != "" {
		s.Reason = noteWithout(want.Reason, s.Target)
	}
	if want.TTL > 0 {
		s.ExpiresAt = s.CreatedAt.Add(time.Duration(want.TTL))
	}
	switch {
	case !slices.Contains(kill.Scopes, s.Scope):
		return s, api.Errorf(http.StatusBadRequest, "scope must be one of %v", kill.Scopes)
	case s.Scope == kill.Global && !caller.Instance:
		return s, api.Errorf(http.StatusForbidden, "only the instance's admin may stop all tenants")
	case strings.TrimSpace(s.Reason) == "":
		return s, api.Errorf(http.StatusBadRequest, "give a reason; it goes on record")
	case s.Scope.Targeted() && (s.Target == "" || len(s.Target) > 4*maxName):
		return s, api.Errorf(http.StatusBadRequest, "the scope %s needs a target: the name or id of what is to stop", s.Scope)
	case s.Scope.Targeted():
		return s, nil
	}
	// The other scopes stop a whole tenant's steps, which the target may name.
	if all := s.Target == "" || s.Target == "*" || s.Target == "all" && s.Scope != kill.Tenant; !all {
		if s.Scope == kill.Tenant && !caller.Sees(s.Target) {
			return s, api.Errorf(http.StatusForbidden, "this key can stop only its own tenant")
		}
		if caller.Sees(s.Target) {
			s.Tenant = s.Target
		}
	}
	if s.Target = ""; s.Scope == kill.Global {
		s.Tenant = ""
	} else if s.Scope == kill.Tenant && s.Tenant == "" {
		return s, api.Errorf(http.StatusBadRequest, "name the tenant as the target, or use the scope global")
	}
	return s, nil
}

// hideUser gives a switch as CONTROL keeps it, which is for good.
func (c control) hideUser(ctx context.Context, s kill.Switch) (kill.Switch, error) {
	if s.Scope != kill.User {
		return s, nil
	}
	ref := c.userRef(s.Tenant, s.Target)
	sealer, err := c.Vault.Sealer(ctx, ref)
	if err != nil {
		return s, err
	}
	s.Hidden = &kill.HiddenUser{Digest: s.Key().Target, Ref: ref, Sealed: sealer.Seal(s.ID, []byte(s.Target))}
	s.Target = ""
	return s, nil
}

// showUser undoes hideUser. An erased user is named by their pseudonym.
func (c control) showUser(ctx context.Context, s *kill.Switch) error {
	hidden := s.Hidden
	if hidden == nil {
		return nil
	}
	opener, err := c.Vault.Opener(ctx, hidden.Ref)
	s.Hidden, s.Target = nil, "(erased) "+hidden.Ref
	if user, erased := opener.Open(s.ID, hidden.Sealed); erased == nil {
		s.Target = string(user)
	}
	return err
}

func (c control) switchRecord(caller api.Caller, kind events.Type, s kill.Switch) record.Meta {
	target := s.Target
	if s.Hidden != nil {
		target = s.Hidden.Ref
	} else if s.Scope == kill.Source && strings.Contains(target, "@") {
		target = screen.Note(target) // as in the records of its items
	}
	meta := recordOf(caller, s.Tenant, kind, strings.TrimSpace(string(s.Scope)+" "+target))
	meta.Rules, meta.Note = []string{s.ID}, s.Reason
	if s.Scope == kill.Session {
		meta.SessionID = s.Target
	}
	return meta
}

// moveFences waits out an election, since a new leader would take a release that
// the old one never saw. A LOG too full for a fence takes no release either.
func (c control) moveFences(ctx context.Context, tenant string, seq uint64) error {
	giveUp := time.Now().Add(bus.StepTimeout)
	for shard := range bus.Shard(bus.Shards) {
		for tenant == "" || bus.HomeOf(tenant).Shard == shard {
			attempt, cancel := context.WithTimeout(ctx, view.Lease)
			err := c.Journal.MoveFence(attempt, shard, seq)
			if cancel(); err == nil || errors.Is(err, bus.ErrFull) {
				break
			}
			if ctx.Err() != nil || time.Now().After(giveUp) {
				return err
			}
			time.Sleep(100 * time.Millisecond)
		}
	}
	return nil
}

func (c control) confirm(ctx context.Context, seq uint64, s kill.Switch) (api.Flipped, error) {
	confirmation, matched, err := c.View.Confirm(ctx, seq, s.Tenant, s.Mark)
	return api.Flipped{Switch: s, Confirmation: confirmation, MatchedLastHour: matched}, err
}

func (c control) resume(ctx context.Context, caller api.Caller, which api.ByID) (api.Flipped, error) {
	if token, ok := strings.CutPrefix(which.ID, session.BreakerPrefix); ok {
		return c.liftBreaker(ctx, caller, token)
	}
	var lifted kill.Switch
	seq, err := c.View.Write(ctx, func(state *view.State) (*view.Act, record.Meta, error) {
		now := time.Now().UTC()
		for _, lifted = range state.Switches.Active(now) {
			if lifted.ID == which.ID && caller.Sees(lifted.Tenant) {
				lifted.ExpiresAt = now
				return &view.Act{Switch: &lifted}, c.switchRecord(caller, record.TypeResume, lifted), nil
			}
		}
		return nil, record.Meta{}, errNoSwitch
	})
	if err == nil {
		err = c.showUser(ctx, &lifted)
	}
	if err != nil {
		return api.Flipped{}, err
	}
	return c.confirm(ctx, seq, lifted)
}

func (c control) listSwitches(ctx context.Context, caller api.Caller, _ api.None) (api.Switches, error) {
	state, err := c.View.Current(ctx, 0)
	if err != nil {
		return api.Switches{}, err
	}
	active := switchesFor(caller, state)
	for i := range active {
		if err := c.showUser(ctx, &active[i]); err != nil {
			return api.Switches{}, err
		}
	}
	breakers, err := c.trippedBreakers(ctx, caller)
	return api.Switches{Switches: append(active, breakers...)}, err
}

// switchesFor also shows a tenant the switches that hold in all, since they
// stop it; but not a user, a session or a source, which may be another tenant's.
func switchesFor(caller api.Caller, state *view.State) []kill.Switch {
	return slices.DeleteFunc(state.Switches.Active(time.Now()), func(s kill.Switch) bool {
		return !caller.Sees(s.Tenant) && (s.Tenant != "" || s.Scope == kill.User || s.Scope == kill.Session || s.Scope == kill.Source)
	})
}
