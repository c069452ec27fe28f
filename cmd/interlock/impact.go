package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/config"
	"github.com/interlock-guard/interlock/internal/duration"
)

type impactCmd struct {
	remote
	Source string            `xor:"what" required:"" placeholder:"ID" help:"The id or digest of a document or other context item."`
	Value  string            `xor:"what" required:"" help:"An e-mail address, a link, a host or an id. The question goes on record."`
	Since  duration.Duration `help:"Only this far back, such as 7d."`
	Offset int               `help:"Skip this many sessions."`
}

func (c impactCmd) Run(ctx context.Context, cfg config.Config) error {
	req := api.ImpactRequest{Source: c.Source, Value: c.Value, From: since(c.Since), Offset: c.Offset}
	return call(ctx, cfg, c.remote, api.Impact, req, func(e api.Exposure) {
		none := "It reached no session."
		if e.Total > 0 {
			none = fmt.Sprintf("It reached %d session(s), and --offset skips them all.", e.Total)
		}
		printTable(e.Sessions, none, "SINCE TENANT SESSION USER AGENT THEN", func(s api.Exposed) []string {
			return []string{when(s.Time), s.Tenant, s.SessionID, s.UserRef, s.AgentID, callsAfter(s)}
		})
		if shown := c.Offset + len(e.Sessions); uint64(shown) < e.Total {
			fmt.Printf("It reached %d sessions. For more: --offset %d\n", e.Total, shown)
		}
		if e.Unindexed > 0 {
			fmt.Printf("%d step(s) held more values than are indexed, and may have held this one.\n", e.Unindexed)
		}
	})
}

func callsAfter(s api.Exposed) string {
	var parts []string
	for _, calls := range s.Calls {
		part := fmt.Sprintf("%s: %d %s", cmp.Or(calls.Tool, stepName(calls.Type)), calls.Count, calls.Decision)
		if calls.SessionID != s.SessionID {
			part += " in " + calls.SessionID
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ", ")
}
