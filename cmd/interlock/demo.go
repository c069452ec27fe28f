package main

import (
	"context"
	"fmt"
	"os"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/config"
	"github.com/interlock-guard/interlock/internal/demo"
	"github.com/interlock-guard/interlock/services"
)

type demoCmd struct {
	Stay bool `help:"Keep running afterwards, with the console open and more traffic to look at."`
}

func (c demoCmd) Run(ctx context.Context) (err error) {
	// The demo takes no settings, so that it can touch no real data.
	cfg := config.Defaults()
	cfg.Listen = "127.0.0.1:0"
	if cfg.Data, err = os.MkdirTemp("", "interlock-demo-"); err != nil {
		return err
	}
	defer os.RemoveAll(cfg.Data)
	instance, err := services.Up(ctx, cfg, os.Stderr)
	if err != nil {
		return err
	}
	defer instance.Close()
	stage, err := demo.Play(ctx, api.Client{URL: instance.URL, Key: instance.Local.AdminKey}, os.Stdout)
	if err != nil {
		return failure{err}
	}
	if !c.Stay {
		return nil
	}
	invitation, err := invite(ctx, instance, "/console/?tenant=shop&range=5m&live=1")
	if err != nil {
		return err
	}
	fmt.Printf("\nStill running at %s, until Ctrl-C. For other commands: export INTERLOCK_DATA=%s\n", instance.URL, cfg.Data)
	fmt.Printf("The switch is lifted, and scripted customers keep coming.\n%s", invitation)
	if err := stage.Trade(); ctx.Err() == nil {
		return err
	}
	return nil
}
