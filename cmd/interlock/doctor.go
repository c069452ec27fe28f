package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/config"
	"github.com/interlock-guard/interlock/internal/datadir"
	"github.com/interlock-guard/interlock/internal/doctor"
)

type doctorCmd struct{ remote }

func (c doctorCmd) Run(ctx context.Context, cfg config.Config) (err error) {
	subject := doctor.Subject{Data: cmp.Or(c.Data, cfg.Data)}
	subject.API, subject.NoAPI = c.client(cfg)
	subject.Connect = func() (*bus.Bus, error) {
		if cfg.NATSURL != "" {
			return bus.Connect(cfg.NATSURL)
		}
		local, err := datadir.ReadLocal(subject.Data)
		if err != nil {
			return nil, err
		}
		return bus.Connect(local.NATSURL)
	}
	findings := doctor.Examine(ctx, subject)
	var rows [][]string
	for _, f := range findings {
		if rows = append(rows, []string{f.Status, f.Check, f.Detail}); f.Mend != "" {
			rows = append(rows, []string{" ", " ", f.Mend})
		}
		if f.Status == "fail" {
			err = failure{errors.New("a check failed")}
		}
	}
	if c.JSON {
		return errors.Join(err, printJSON(findings))
	}
	printRows(rows)
	return err
}
