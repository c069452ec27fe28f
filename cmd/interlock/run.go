package main

import (
	"cmp"
	"context"
	"log/slog"

	"github.com/interlock-guard/interlock/internal/config"
	"github.com/interlock-guard/interlock/services"
)

type runCmd struct {
	Service []string `arg:"" help:"One or more of: ${services}."`
	Listen  string   `placeholder:"ADDR" help:"The address of health, metrics and the gateway's API."`
}

func (c runCmd) Run(ctx context.Context, cfg config.Config) error {
	cfg.Listen = cmp.Or(c.Listen, cfg.Listen)
	process, err := services.Run(ctx, cfg, c.Service...)
	if err != nil {
		return err
	}
	defer process.Close()
	slog.Info("ready", "services", c.Service, "url", process.URL)
	<-ctx.Done()
	return nil
}
