package main

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/config"
	"github.com/interlock-guard/interlock/services"
)

type consoleCmd struct{ remote }

func (c consoleCmd) Run(ctx context.Context, cfg config.Config) error {
	client, err := c.client(cfg)
	if err != nil {
		return err
	}
	return call(ctx, cfg, c.remote, api.NewSignInLink, api.None{}, func(link api.SignInLink) {
		fmt.Println(strings.TrimSuffix(client.URL, "/") + link.Path)
	})
}

// invite words a link that signs the instance's admin in, and goes on to a page.
func invite(ctx context.Context, instance *services.Instance, page string) (string, error) {
	link, err := api.NewSignInLink.Call(ctx, api.Client{URL: instance.URL, Key: instance.Local.AdminKey}, api.None{})
	if page != "" {
		link.Path += "&next=" + url.QueryEscape(page)
	}
	return fmt.Sprintf("Open the console with this link, which works once (`interlock console` prints another):\n  %s%s\n", instance.URL, link.Path), err
}
