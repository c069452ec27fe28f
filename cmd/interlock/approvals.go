package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/config"
)

type approvalsCmd struct {
	List    approvalsListCmd `cmd:"" default:"withargs" help:"List the approvals that wait."`
	Show    approvalShowCmd  `cmd:"" help:"Show exactly what would run."`
	Approve approveCmd       `cmd:"" help:"Approve."`
	Reject  rejectCmd        `cmd:"" help:"Reject."`
}

type approvalsListCmd struct{ remote }

func (c approvalsListCmd) Run(ctx context.Context, cfg config.Config) error {
	return call(ctx, cfg, c.remote, api.ListApprovals, api.None{}, func(list api.Approvals) {
		printTable(list.Approvals, "No approval waits.", "ID TENANT USER BY GIVEN EXPIRES CALL", func(a api.Approval) []string {
			return []string{a.ID, a.Tenant, a.User, string(a.By), fmt.Sprintf("%d/%d", len(a.Approvers), a.Needed), when(a.ExpiresAt), a.Summary}
		})
	})
}

type approvalShowCmd struct {
	remote
	ID string `arg:"" help:"The approval's id."`
}

func (c approvalShowCmd) Run(ctx context.Context, cfg config.Config) error {
	return call(ctx, cfg, c.remote, api.GetApproval, api.AwaitApproval{ID: c.ID}, printApproval)
}

type approveCmd approvalShowCmd

func (c approveCmd) Run(ctx context.Context, cfg config.Config) error {
	return call(ctx, cfg, c.remote, api.AnswerApproval, api.Answer{ID: c.ID, Decision: "approve"}, printApproval)
}

type rejectCmd approvalShowCmd

func (c rejectCmd) Run(ctx context.Context, cfg config.Config) error {
	return call(ctx, cfg, c.remote, api.AnswerApproval, api.Answer{ID: c.ID, Decision: "reject"}, printApproval)
}

func printApproval(a api.Approval) {
	undo := "can be undone"
	if !a.Reversible {
		undo = "CANNOT be undone"
	}
	rows := [][]string{
		{"Approval", a.ID},
		{"State", fmt.Sprintf("%s (%d of %d, by %s)", a.State, len(a.Approvers), a.Needed, a.By)},
		{"Approved by", strings.Join(a.Approvers, ", ")},
		{"Expires", when(a.ExpiresAt)},
		{"For", fmt.Sprintf("user %s of %s, in session %s", a.User, a.Tenant, a.SessionID)},
		{"Tool", fmt.Sprintf("%s (%s risk, %s)", a.Tool, a.Risk, undo)},
		{"Arguments", string(a.Arguments)},
	}
	for _, name := range slices.Sorted(maps.Keys(a.Targets)) {
		rows = append(rows, []string{"Target", name + " = " + a.Targets[name]})
	}
	for _, origin := range a.Origins {
		rows = append(rows, []string{"Origin", origin.Argument + " comes from " + origin.From})
	}
	for _, reason := range a.Reasons {
		rows = append(rows, []string{"Held for", fmt.Sprintf("%s: %s", reason.Code, reason.Message)})
	}
	printRows(append(rows, dryRunRows(a.DryRun)...))
}

func dryRunRows(d *api.DryRun) [][]string {
	switch {
	case d == nil:
		return nil
	case d.Error != "":
		return [][]string{{"Dry run", "what it would change is NOT known: " + d.Error}}
	}
	rows := [][]string{{"Dry run", fmt.Sprintf("exit code %d, files changed: %d", d.ExitCode, len(d.Changes))}}
	for _, change := range d.Changes {
		rows = append(rows, []string{"Would be", fmt.Sprintf("%s: %s (%d bytes)", change.Kind, change.Path, change.Bytes)})
	}
	return rows
}
