package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"golang.org/x/term"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/config"
	"github.com/interlock-guard/interlock/internal/lake"
	"github.com/interlock-guard/interlock/internal/proof"
	"github.com/interlock-guard/interlock/internal/verify"
	"github.com/interlock-guard/interlock/internal/visible"
)

type verifyCmd struct {
	remote
	Checkpoint []string `placeholder:"FILE" sep:"none" help:"Checkpoints exported earlier, which the lake must extend."`
	PublicKey  []string `placeholder:"KEY" help:"Trust only these keys, and not those that the server lists."`
	Direct     bool     `help:"Ask no Interlock server: read INTERLOCK_CLICKHOUSE_URL itself. Needs --public-key."`
}

func (c verifyCmd) Run(ctx context.Context, cfg config.Config) error {
	var anchors []proof.Checkpoint
	for _, path := range c.Checkpoint {
		file, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		checkpoints, err := proof.ParseFile(file)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		anchors = append(anchors, checkpoints...)
	}
	check := c.throughServer
	if c.Direct {
		check = c.direct
	}
	report, err := check(ctx, cfg, anchors)
	showProgress("")
	if err != nil {
		return fmt.Errorf("could not check the lake: %w", err)
	}
	if !c.JSON {
		c.print(report)
	} else if err := printJSON(report); err != nil {
		return err
	}
	if !report.Intact {
		return failure{errors.New("the lake was tampered with")}
	}
	return nil
}

func (c verifyCmd) throughServer(ctx context.Context, cfg config.Config, anchors []proof.Checkpoint) (api.Verification, error) {
	client, err := c.client(cfg)
	if err != nil {
		return api.Verification{}, err
	}
	req := api.VerifyRequest{PublicKeys: c.PublicKey}
	for _, anchor := range anchors {
		req.Checkpoints = append(req.Checkpoints, anchor.Note)
	}
	return api.VerifyLake(ctx, client, req, showChecked)
}

func (c verifyCmd) direct(ctx context.Context, cfg config.Config, anchors []proof.Checkpoint) (api.Verification, error) {
	if len(c.PublicKey) == 0 || cfg.ClickHouseURL == "" {
		return api.Verification{}, errors.New("--direct needs --public-key and INTERLOCK_CLICKHOUSE_URL")
	}
	keys, err := proof.ParseKeys(c.PublicKey...)
	if err != nil {
		return api.Verification{}, fmt.Errorf("--public-key: %w", err)
	}
	l, err := lake.Open(cfg.ClickHouseURL)
	if err != nil {
		return api.Verification{}, fmt.Errorf("INTERLOCK_CLICKHOUSE_URL: %w", err)
	}
	defer l.Close()
	return verify.Run(ctx, l, verify.Options{Keys: keys, Anchors: anchors, Tenant: c.Tenant, Progress: func(v api.Verification) error {
		showChecked(v)
		return nil
	}})
}

func (c verifyCmd) print(report api.Verification) {
	for _, fault := range report.Faults {
		fmt.Println("TAMPERED:", visible.Text(fault.String()))
	}
	if !report.Intact {
		return
	}
	fmt.Printf("Intact: %d record(s) of %d tenant(s), under %d signed checkpoint(s).\n", report.Records, report.Tenants, report.Checkpoints)
	if report.Unproven > 0 {
		fmt.Printf("Not proved: %d more row(s) that no checkpoint covers.\n", report.Unproven)
	}
	if c.Direct && len(c.Checkpoint) == 0 {
		fmt.Println("Not proved: that nothing was cut from the end. That takes a recent --checkpoint.")
	}
}

func showChecked(v api.Verification) { showProgress(fmt.Sprintf("%d records checked", v.Records)) }

// showProgress rewrites one line of a terminal.
func showProgress(line string) {
	if term.IsTerminal(int(os.Stderr.Fd())) {
		fmt.Fprint(os.Stderr, "\r\x1b[K", line)
	}
}
