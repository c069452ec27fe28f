package main

import (
	"context"
	"fmt"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/config"
)

type keyCmd struct {
	Create keyCreateCmd `cmd:"" help:"Make a key, and print it. It cannot be shown again."`
	List   keyListCmd   `cmd:"" default:"withargs" help:"List keys."`
	Revoke keyRevokeCmd `cmd:"" help:"Revoke a key."`
}

type keyCreateCmd struct {
	remote
	Name      string   `required:"" help:"Who or what holds it. An approver's key stands for one person."`
	Role      api.Role `required:"" enum:"platform,agent,approver,analyst,responder,admin" help:"One of: ${enum}."`
	User      string   `help:"Binds the key to a user."`
	UserRoles []string `help:"The roles of that user, for an agent key."`
}

func (c keyCreateCmd) Run(ctx context.Context, cfg config.Config) error {
	want := api.NewKey{Name: c.Name, Role: c.Role, User: c.User, UserRoles: c.UserRoles}
	return call(ctx, cfg, c.remote, api.CreateKey, want, func(k api.CreatedKey) { fmt.Println(k.Secret) })
}

type keyListCmd struct{ remote }

func (c keyListCmd) Run(ctx context.Context, cfg config.Config) error {
	return call(ctx, cfg, c.remote, api.ListKeys, api.None{}, func(list api.Keys) {
		printTable(list.Keys, "There are no keys.", "ID NAME ROLE TENANT USER CREATED REVOKED", func(k api.Key) []string {
			return []string{k.ID, k.Name, string(k.Role), k.Tenant, k.User, when(k.CreatedAt), when(k.RevokedAt)}
		})
	})
}

type keyRevokeCmd struct {
	remote
	ID string `arg:"" help:"The key's id, from the list."`
}

func (c keyRevokeCmd) Run(ctx context.Context, cfg config.Config) error {
	return call(ctx, cfg, c.remote, api.RevokeKey, api.ByID{ID: c.ID}, func(k api.Key) { fmt.Println("Revoked", k.ID) })
}
