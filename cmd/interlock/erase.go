package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/config"
)

type eraseCmd struct {
	remote
	User   string `required:"" help:"The user's id, as the platform sends it."`
	Reason string `help:"Why; it goes on record."`
}

func (c eraseCmd) Run(ctx context.Context, cfg config.Config) error {
	return call(ctx, cfg, c.remote, api.Erase, api.Erasure{User: c.User, Reason: c.Reason}, func(e api.Erased) {
		if e.Found {
			fmt.Printf("The content of user %s is erased. Backups from before now still hold it.\n", e.UserRef)
		} else {
			fmt.Println("The tenant holds no content of that user: it was erased before, or the id is another.")
		}
		if len(e.Keys) > 0 {
			fmt.Println("These API keys are bound to the user, and keep their id:", strings.Join(e.Keys, ", "))
		}
		printConfirmation(e.Confirmation)
	})
}
