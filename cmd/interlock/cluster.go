package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/cluster"
	"github.com/interlock-guard/interlock/internal/config"
	"github.com/interlock-guard/interlock/services"
)

type clusterCmd struct {
	Secrets clusterSecretsCmd `cmd:"" help:"Write passwords, keys and certificates: a folder for each service and server. Those that exist stay."`
	Setup   clusterSetupCmd   `cmd:"" help:"Make the streams on INTERLOCK_NATS_URL, or bring them up to date."`
}

type clusterSecretsCmd struct {
	Dir        string   `arg:"" help:"Where to write; deploy/secrets for the files in deploy/."`
	NATS       []string `name:"nats" default:"nats-0.nats:4222,nats-1.nats:4222,nats-2.nats:4222" help:"The NATS servers, as the services reach them."`
	ClickHouse string   `name:"clickhouse" default:"clickhouse:8443" help:"ClickHouse's HTTPS address."`
	Gateway    []string `default:"gateway,console" help:"The names by which callers reach the gateway and the console."`
	Keys       int      `default:"100" help:"How many API keys may ever connect over NATS."`
}

func (c clusterSecretsCmd) Run() error {
	if err := checkSeats(c.Keys); err != nil {
		return err
	}
	err := cluster.WriteSecrets(c.Dir, cluster.Plan{Services: services.Names(), NATS: c.NATS, ClickHouse: c.ClickHouse, Gateway: c.Gateway, Seats: c.Keys})
	if err == nil {
		fmt.Printf("The secrets are in %s. Give each service and server its own folder, and owner/ to none.\n", c.Dir)
	}
	return err
}

type clusterSetupCmd struct {
	Replicas int `default:"3" help:"On how many servers each stream is kept."`
}

func (c clusterSetupCmd) Run(ctx context.Context, cfg config.Config) error {
	if cfg.NATSURL == "" {
		return errors.New("INTERLOCK_NATS_URL is not set")
	}
	if c.Replicas < 1 || c.Replicas > 5 {
		return errors.New("--replicas must be from 1 to 5")
	}
	b, err := bus.Connect(cfg.NATSURL)
	if err != nil {
		return err
	}
	defer b.Close()
	if err = b.CreateStreams(ctx, bus.Sizing{LogBytes: cfg.LogBytes, Replicas: c.Replicas}); err == nil {
		fmt.Printf("The streams are ready, each on %d servers.\n", c.Replicas)
	}
	return err
}
