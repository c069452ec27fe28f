package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/config"
	"github.com/interlock-guard/interlock/internal/proof"
	"github.com/interlock-guard/interlock/internal/visible"
)

type proveCmd struct {
	remote
	Record    string   `arg:"" optional:"" help:"The id of the record, as its verdict gives it."`
	Check     string   `placeholder:"FILE" help:"Check a proof in place of writing one. Needs no server."`
	PublicKey []string `placeholder:"KEY" help:"The key that --check trusts."`
}

func (c proveCmd) Run(ctx context.Context, cfg config.Config) error {
	if (c.Record == "") == (c.Check == "") || (c.Check == "") != (len(c.PublicKey) == 0) {
		return errors.New("give either a record's id, or --check FILE with --public-key KEY")
	}
	if c.Record != "" {
		return call(ctx, cfg, c.remote, api.Prove, api.ProveRequest{ID: c.Record}, func(p api.Proof) { fmt.Print(p.Proof) })
	}
	keys, err := proof.ParseKeys(c.PublicKey...)
	if err != nil {
		return fmt.Errorf("--public-key: %w", err)
	}
	file, err := os.ReadFile(c.Check)
	if err != nil {
		return err
	}
	p, err := proof.ParseInclusion(file)
	if err == nil {
		err = p.Check(keys)
	}
	if err != nil {
		return failure{fmt.Errorf("%s: %w", c.Check, err)}
	}
	if c.JSON {
		return printJSON(struct {
			Seq    int64          `json:"seq"`
			Record jsontext.Value `json:"record"`
		}{p.Seq, p.Leaf})
	}
	fmt.Printf("Proved: this is seq %d of tenant %q, signed at %s.\n%s\n", p.Seq, p.Checkpoint.Tenant, when(p.Checkpoint.Time), visible.Text(string(p.Leaf)))
	return nil
}
