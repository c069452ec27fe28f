package main

import (
	"context"
	"fmt"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/config"
	"github.com/interlock-guard/interlock/internal/proof"
)

type auditCmd struct {
	Status      auditStatusCmd      `cmd:"" default:"withargs" help:"Show the lake's lag, its checkpoints and when it last verified."`
	Checkpoints auditCheckpointsCmd `cmd:"" help:"Sign the lake now and print the checkpoints, to keep elsewhere."`
	Keys        auditKeysCmd        `cmd:"" help:"List the public keys."`
	RotateKey   auditRotateKeyCmd   `cmd:"" help:"Sign with a new key from now on, and retire the others."`
	NewKey      auditNewKeyCmd      `cmd:"" help:"Print a new private key for INTERLOCK_SIGNING_KEY."`
}

type auditStatusCmd struct{ remote }

func (c auditStatusCmd) Run(ctx context.Context, cfg config.Config) error {
	return call(ctx, cfg, c.remote, api.GetAuditStatus, api.None{}, func(s api.AuditStatus) {
		fmt.Printf("The lake is %.1f s behind.\n", s.LagSeconds)
		switch v := s.Verified; {
		case v == nil:
			fmt.Println("It was never verified.")
		case v.Intact:
			fmt.Println("It was intact at", when(v.Time)+".")
		default:
			fmt.Println("It was found TAMPERED WITH at", when(v.Time)+"; interlock verify says where.")
		}
		printTable(s.Checkpoints, "Nothing is signed yet.", "TENANT CHECKPOINT RECORDS SIGNED", func(c api.Checkpoint) []string {
			return []string{c.Tenant, fmt.Sprint(c.Number), fmt.Sprint(c.Size), when(c.Time)}
		})
	})
}

type auditCheckpointsCmd struct{ remote }

func (c auditCheckpointsCmd) Run(ctx context.Context, cfg config.Config) error {
	return call(ctx, cfg, c.remote, api.SignCheckpoints, api.None{}, func(s api.AuditStatus) {
		for _, checkpoint := range s.Checkpoints {
			fmt.Println(checkpoint.Note)
		}
	})
}

type auditKeysCmd struct{ remote }

func (c auditKeysCmd) Run(ctx context.Context, cfg config.Config) error {
	return call(ctx, cfg, c.remote, api.GetAuditStatus, api.None{}, printSigningKeys)
}

type auditRotateKeyCmd struct{ remote }

func (c auditRotateKeyCmd) Run(ctx context.Context, cfg config.Config) error {
	return call(ctx, cfg, c.remote, api.RotateSigningKey, api.None{}, printSigningKeys)
}

func printSigningKeys(s api.AuditStatus) {
	printTable(s.Keys, "There is no key yet.", "PUBLIC_KEY ADDED RETIRED", func(k api.SigningKey) []string {
		return []string{k.Public, when(k.Added), when(k.Retired)}
	})
}

type auditNewKeyCmd struct{}

func (auditNewKeyCmd) Run() error {
	_, err := fmt.Println(proof.NewKey())
	return err
}
