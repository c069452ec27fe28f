package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/config"
)

type traceCmd struct {
	remote
	Session string `arg:"" help:"The session's id."`
	Content bool   `help:"Show the redacted content too. Needs --purpose."`
	Purpose string `help:"Why you read the content; it goes on record."`
}

func (c traceCmd) Run(ctx context.Context, cfg config.Config) error {
	client, err := c.client(cfg)
	if err != nil {
		return err
	}
	var all api.Page
	for req := (api.TraceRequest{Session: c.Session, Content: c.Content, Purpose: c.Purpose}); ; {
		page, err := api.Trace.Call(ctx, client, req)
		if err != nil {
			return err
		}
		all.Records = append(all.Records, page.Records...)
		if req.After = page.Next; page.Next == "" {
			break
		}
	}
	if c.JSON {
		return printJSON(all)
	}
	// The instance's admin may have named a session that several tenants have.
	byTenant := map[string][]api.Record{}
	for _, r := range all.Records {
		byTenant[r.Tenant] = append(byTenant[r.Tenant], r)
	}
	for _, tenant := range slices.Sorted(maps.Keys(byTenant)) {
		printTrace(byTenant[tenant])
	}
	return nil
}

func printTrace(records []api.Record) {
	first := records[0]
	fmt.Printf("Session %q of tenant %q, user %q, agent %q, from %s\n", first.SessionID, first.Tenant, first.UserRef, first.AgentID, when(first.Time))
	rows := [][]string{strings.Fields("TIME RECORD STEP DECISION DETAIL")}
	for _, r := range records {
		rows = append(rows, []string{r.Time.Local().Format(time.TimeOnly + ".000"), r.ID, stepName(r.Type), string(r.Decision), detail(r)})
		for _, line := range contentLines(r) {
			rows = append(rows, []string{" ", " ", " ", " ", "| " + line})
		}
	}
	printRows(rows)
}

// stepName shortens interlock.tool.call.v1 to tool.call.
func stepName(t events.Type) string {
	return strings.TrimSuffix(strings.TrimPrefix(string(t), "interlock."), ".v1")
}

// detail is what matters of a record, on one line.
func detail(r api.Record) string {
	var parts []string
	add := func(label string, values ...string) {
		if text := strings.Join(slices.Compact(values), ", "); text != "" {
			parts = append(parts, label+text)
		}
	}
	if r.Type == events.TypeMessage {
		add("intent ", r.Intent)
	}
	add("", r.Tool)
	for _, name := range slices.Sorted(maps.Keys(r.Audit)) {
		add(name+"=", r.Audit[name])
	}
	add("", string(r.ActionState))
	add("would be ", string(r.WouldDecide))
	var reasons, findings []string
	for _, code := range r.Reasons {
		reasons = append(reasons, string(code))
	}
	add("because ", reasons...)
	add("rule ", slices.Clone(r.Rules)...)
	for _, origin := range r.Origins {
		if !origin.Trusted {
			add(origin.Argument+" from ", origin.From)
		}
	}
	for _, source := range r.Sources {
		if source.Dropped == "" {
			add("read ", source.ID)
		} else {
			add("dropped ", source.ID+" ("+string(source.Dropped)+")")
		}
	}
	for _, finding := range r.Findings {
		findings = append(findings, finding.Type)
	}
	slices.Sort(findings)
	add("found ", findings...)
	add("approver ", r.Approver)
	add("by ", r.Actor)
	add("on ", r.Target)
	add("", r.Note)
	return strings.Join(parts, "; ")
}

func contentLines(r api.Record) []string {
	if r.Withheld != "" {
		return []string{"(" + r.Withheld + ")"}
	}
	c := r.Content
	if c == nil {
		return nil
	}
	lines := []string{c.Text, string(c.Arguments), string(c.Result)}
	for _, item := range c.Items {
		lines = append(lines, item.ID+": "+item.Text)
	}
	for i, step := range c.Steps {
		lines = append(lines, fmt.Sprintf("%d. %s %s", i+1, step.Tool, step.Arguments))
	}
	for _, reason := range c.Reasons {
		lines = append(lines, "→ "+reason.Message)
	}
	return slices.DeleteFunc(lines, func(line string) bool { return line == "" })
}
