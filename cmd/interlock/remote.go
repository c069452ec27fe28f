package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/config"
	"github.com/interlock-guard/interlock/internal/datadir"
)

// remote holds the flags of a command that talks to a running instance.
type remote struct {
	Tenant string `help:"The tenant to act in. Only the instance's admin has a choice."`
	Data   string `placeholder:"DIR" help:"The data folder whose local.json names the server (default: INTERLOCK_DATA)."`
	JSON   bool   `help:"Print the answer as JSON."`
}

// client finds the server through INTERLOCK_URL and INTERLOCK_KEY, or else local.json.
func (r remote) client(cfg config.Config) (api.Client, error) {
	c := api.Client{URL: cfg.URL, Key: cfg.Key, Tenant: r.Tenant}
	if c.URL != "" && c.Key != "" {
		return c, nil
	}
	local, err := datadir.ReadLocal(cmp.Or(r.Data, cfg.Data))
	if c.URL != "" && c.URL != local.URL {
		// The local admin key is never sent to another server.
		return c, errors.New("INTERLOCK_URL is set, so INTERLOCK_KEY must be too")
	}
	c.URL, c.Key = local.URL, cmp.Or(c.Key, local.AdminKey)
	return c, err
}

// call makes a request, and prints the answer as JSON or through show.
func call[Req, Resp any](ctx context.Context, cfg config.Config, r remote, route api.Route[Req, Resp], req Req, show func(Resp)) error {
	client, err := r.client(cfg)
	if err != nil {
		return err
	}
	resp, err := route.Call(ctx, client, req)
	if err != nil {
		return err
	}
	if r.JSON {
		return printJSON(resp)
	}
	show(resp)
	return nil
}
