package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/interlock-guard/interlock/internal/config"
	"github.com/interlock-guard/interlock/services"
)

type upCmd struct {
	Data   string `placeholder:"DIR" help:"The data folder (default: INTERLOCK_DATA, or ~/.interlock)."`
	Policy string `placeholder:"FILE" help:"The policy (default: one that screens and redacts text, and has no tools)."`
	Listen string `placeholder:"ADDR" help:"The API's address (default: 127.0.0.1:8080). With port 0, all ports are free ones."`
}

func (c upCmd) Run(ctx context.Context, cfg config.Config) error {
	cfg.Data, cfg.Policy, cfg.Listen = cmp.Or(c.Data, cfg.Data), cmp.Or(c.Policy, cfg.Policy), cmp.Or(c.Listen, cfg.Listen)
	if cfg.Policy != "" {
		// A mistake shows at once, and not after the engine's download.
		if _, _, err := readPolicy(cfg.Policy); err != nil {
			return err
		}
	}
	instance, err := services.Up(ctx, cfg, os.Stderr)
	if err != nil {
		return err
	}
	defer instance.Close()
	invitation, err := invite(ctx, instance, "")
	if err != nil {
		// The instance serves all the same, as when its blocklist has this machine.
		invitation = fmt.Sprintf("There is no link to the console: %v\n", err)
	}
	fmt.Printf("Interlock is ready at %s\nIts admin key and addresses are in %s\n%s", instance.URL, filepath.Join(cfg.Data, "local.json"), invitation)
	<-ctx.Done()
	return nil
}
