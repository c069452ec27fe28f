package main

import (
	"context"
	"fmt"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/config"
)

type actionsCmd struct {
	List    actionsListCmd `cmd:"" default:"withargs" help:"List the actions whose outcome is unknown."`
	Resolve resolveCmd     `cmd:"" help:"Say how one ended, after looking in the system downstream."`
}

type actionsListCmd struct{ remote }

func (c actionsListCmd) Run(ctx context.Context, cfg config.Config) error {
	return call(ctx, cfg, c.remote, api.ListUnknownActions, api.None{}, func(list api.Actions) {
		printTable(list.Actions, "No action is unknown.", "ACTION TENANT USER TOOL DEADLINE IDEMPOTENCY_KEY", func(a api.Action) []string {
			return []string{a.ActionID, a.Tenant, a.User, a.Tool, when(a.Action.Deadline), a.Action.IdempotencyKey}
		})
	})
}

type resolveCmd struct {
	remote
	ID     string             `arg:"" help:"The action_id."`
	Status events.ActionState `arg:"" enum:"succeeded,failed" help:"succeeded is final; failed lets the action be judged again."`
	User   string             `help:"Needed where several users have an action of this id."`
	Reason string             `help:"How you know; it goes on record."`
}

func (c resolveCmd) Run(ctx context.Context, cfg config.Config) error {
	resolution := api.Resolution{ID: c.ID, Status: c.Status, User: c.User, Reason: c.Reason}
	return call(ctx, cfg, c.remote, api.ResolveAction, resolution, func(a api.Action) { fmt.Println("The action has", a.Action.State) })
}
