package main

import (
	"context"
	"fmt"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/config"
	"github.com/interlock-guard/interlock/internal/visible"
)

type originalCmd struct {
	remote
	Record  string `arg:"" help:"The id of the event's record."`
	Purpose string `required:"" help:"Why you read it; it goes on record."`
}

func (c originalCmd) Run(ctx context.Context, cfg config.Config) error {
	return call(ctx, cfg, c.remote, api.ReadOriginal, api.OriginalRequest{Record: c.Record, Purpose: c.Purpose}, func(o api.Original) {
		fmt.Println(visible.Text(string(o.Data)))
	})
}
