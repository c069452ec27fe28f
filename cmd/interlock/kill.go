package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/config"
	"github.com/interlock-guard/interlock/internal/duration"
	"github.com/interlock-guard/interlock/internal/kill"
)

type killCmd struct {
	remote
	Scope  kill.Scope        `arg:"" help:"global, tenant, writes, agent, user, session, tool, server, model, egress or source."`
	Target string            `arg:"" optional:"" help:"The name or id of what is to stop."`
	Reason string            `required:"" help:"Why; it goes on record."`
	TTL    duration.Duration `help:"Lifts the switch after this time, such as 30m."`
}

func (c killCmd) Run(ctx context.Context, cfg config.Config) error {
	want := api.NewSwitch{Scope: c.Scope, Target: c.Target, Reason: c.Reason, TTL: c.TTL}
	return call(ctx, cfg, c.remote, api.Kill, want, func(f api.Flipped) {
		where := "every tenant"
		if f.Tenant != "" {
			where = fmt.Sprintf("the tenant %q", f.Tenant)
		}
		fmt.Printf("%s is on in %s. It matches %d step(s) of the last hour.\n", f.ID, where, f.MatchedLastHour)
		if f.MatchedLastHour == 0 {
			fmt.Println("So it may stop nothing: check the target and the tenant for a typo.")
		}
		printConfirmation(f.Confirmation)
	})
}

type quarantineCmd struct {
	remote
	Source string            `arg:"" help:"The id or the digest of a context item."`
	Reason string            `required:"" help:"Why; it goes on record."`
	TTL    duration.Duration `help:"Lifts the quarantine after this time, such as 24h."`
}

func (c quarantineCmd) Run(ctx context.Context, cfg config.Config) error {
	return killCmd{remote: c.remote, Scope: kill.Source, Target: c.Source, Reason: c.Reason, TTL: c.TTL}.Run(ctx, cfg)
}

type resumeCmd struct {
	remote
	Switch string `arg:"" help:"The id of a switch or a breaker; or a scope, as kill took it."`
	Target string `arg:"" optional:"" help:"The target of that scope."`
}

func (c resumeCmd) Run(ctx context.Context, cfg config.Config) error {
	show := func(f api.Flipped) {
		fmt.Println(f.ID, "is lifted.")
		printConfirmation(f.Confirmation)
	}
	if scope := kill.Scope(c.Switch); c.Target != "" || slices.Contains(kill.Scopes, scope) {
		return call(ctx, cfg, c.remote, api.Lift, api.NewSwitch{Scope: scope, Target: c.Target}, show)
	}
	return call(ctx, cfg, c.remote, api.Resume, api.ByID{ID: c.Switch}, show)
}

func printConfirmation(c api.Confirmation) {
	if len(c.Confirmed) > 0 {
		fmt.Println("Confirmed:", strings.Join(c.Confirmed, ", "))
	}
	if len(c.Missing) > 0 {
		fmt.Println("Missing, and refusing everything until they are back:", strings.Join(c.Missing, ", "))
	}
}

type switchesCmd struct{ remote }

func (c switchesCmd) Run(ctx context.Context, cfg config.Config) error {
	return call(ctx, cfg, c.remote, api.ListSwitches, api.None{}, func(list api.Switches) {
		printTable(list.Switches, "No switch is on.", "ID TENANT SCOPE TARGET SINCE UNTIL BY REASON", func(s kill.Switch) []string {
			return []string{s.ID, s.Tenant, string(s.Scope), s.Target, when(s.CreatedAt), when(s.ExpiresAt), s.By, s.Reason}
		})
	})
}
