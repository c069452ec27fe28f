package main

import (
	"context"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/config"
)

type exportCmd struct {
	remote
	filtered
	Format string `enum:"jsonl,csv,ocsf" default:"jsonl" help:"jsonl, csv or ocsf."`
	After  string `placeholder:"CURSOR" help:"Resume after the record that has this cursor."`
	Limit  int    `help:"Stop after this many records."`
}

func (c exportCmd) Run(ctx context.Context, cfg config.Config) error {
	client, err := c.client(cfg)
	if err != nil {
		return err
	}
	records, err := api.Export.Open(ctx, client, api.ExportRequest{RecordFilter: c.filter(), Format: c.Format, After: c.After, Limit: c.Limit})
	if err != nil {
		return err
	}
	defer records.Close()
	return copyOut(records)
}
