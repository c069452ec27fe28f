package main

import (
	"errors"
	"fmt"

	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/config"
)

type natsConfigCmd struct {
	Keys int `default:"100" help:"How many API keys may ever connect over NATS. Each gets an account."`
}

func (c natsConfigCmd) Run(cfg config.Config) error {
	if err := checkSeats(c.Keys); err != nil {
		return err
	}
	login, err := bus.LoginOf(cfg.NATSURL)
	if err != nil {
		return err
	}
	text, err := bus.ServerConfig(login, c.Keys)
	if err == nil {
		_, err = fmt.Print(text)
	}
	return err
}

func checkSeats(keys int) error {
	if keys < 0 || keys > 10_000 {
		return errors.New("--keys must be from 0 to 10000")
	}
	return nil
}
