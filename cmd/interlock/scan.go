package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/interlock-guard/interlock/internal/policy"
	"github.com/interlock-guard/interlock/internal/scan"
)

type scanCmd struct {
	Paths   []string `arg:"" optional:"" help:"Files and folders. With none, or with -, standard input."`
	JSONL   bool     `name:"jsonl" help:"Read {\"text\", \"channel\"} a line, and write a result a line."`
	Channel string   `enum:"content,user" default:"content" help:"Whose words the text holds: content or user."`
	Policy  string   `placeholder:"FILE" help:"Takes the detection and redaction sections from this policy."`
}

func (c scanCmd) Run(ctx context.Context) error {
	scanner := scan.Scanner{Policy: policy.BuiltIn(), Channel: c.Channel, Stdin: os.Stdin, Out: os.Stdout}
	if c.Policy != "" {
		var err error
		if scanner.Policy, _, err = readPolicy(c.Policy); err != nil {
			return errors.New(err.Error()) // exit 1 is for findings
		}
	}
	if len(c.Paths) == 0 {
		c.Paths = []string{scan.Stdin}
	}
	if c.JSONL {
		return scanner.Lines(ctx, c.Paths)
	}
	alarms, err := scanner.Files(ctx, c.Paths)
	if err == nil && alarms > 0 {
		return failure{fmt.Errorf("%d finding(s) of injection or secrets", alarms)}
	}
	return err
}
