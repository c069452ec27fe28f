package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/config"
	"github.com/interlock-guard/interlock/internal/duration"
	"github.com/interlock-guard/interlock/internal/policy"
	"github.com/interlock-guard/interlock/internal/replay"
	"github.com/interlock-guard/interlock/services"
)

type policyReplayCmd struct {
	remote
	File    string            `arg:"" help:"The new policy."`
	Since   duration.Duration `default:"24h" help:"How far back to go; 0s is all the way."`
	Session []string          `sep:"none" help:"Only these sessions."`
	Purpose string            `default:"policy replay" help:"Why the content is read; it goes on record."`
}

func (c policyReplayCmd) Run(ctx context.Context, cfg config.Config) error {
	p, _, err := readPolicy(c.File)
	if err != nil {
		return err
	}
	client, err := c.client(cfg)
	if err != nil {
		return err
	}
	r := replay.New(p, pastPolicies(ctx, client), services.Judges())
	query := api.ContentQuery{From: since(c.Since), To: time.Now(), Session: c.Session, Purpose: c.Purpose}
	if err := eachWithContent(ctx, client, query, r.Take); err != nil {
		return err
	}
	if c.JSON {
		return printJSON(r.Report)
	}
	printTable(r.Changed, "No verdict that can be judged would change.", "TIME RECORD SESSION STEP TOOL WAS WOULD WHY", func(f replay.Finding) []string {
		return []string{when(f.Time), f.Record, f.SessionID, stepName(f.Type), f.Tool, string(f.Was), string(f.Would), f.Why}
	})
	if len(r.Unjudged) > 0 {
		fmt.Println("\nThese cannot be judged from what was kept:")
		printTable(r.Unjudged, "", "TIME RECORD SESSION STEP TOOL WAS WHY", func(f replay.Finding) []string {
			return []string{when(f.Time), f.Record, f.SessionID, stepName(f.Type), f.Tool, string(f.Was), f.Why}
		})
	}
	fmt.Printf("\n%d would change, %d follow from a change, %d would not change, %d cannot be judged.\n", len(r.Changed), r.Following, r.Unchanged, len(r.Unjudged))
	return nil
}

type policyCaseCmd struct {
	remote
	Session string `arg:"" help:"The session's id."`
	Purpose string `required:"" help:"Why the content is read; it goes on record."`
}

func (c policyCaseCmd) Run(ctx context.Context, cfg config.Config) error {
	client, err := c.client(cfg)
	if err != nil {
		return err
	}
	var records []api.Record
	query := api.ContentQuery{Session: []string{c.Session}, Purpose: c.Purpose}
	if err := eachWithContent(ctx, client, query, func(r *api.Record) { records = append(records, *r) }); err != nil {
		return err
	}
	file, remarks, err := replay.Export(records, pastPolicies(ctx, client), services.Judges())
	if err != nil {
		return err
	}
	if c.JSON {
		return printJSON(struct {
			File    string   `json:"file"`
			Remarks []string `json:"remarks"`
		}{string(file), remarks})
	}
	for _, remark := range remarks {
		fmt.Fprintln(os.Stderr, "warning:", remark)
	}
	_, err = os.Stdout.Write(file)
	return err
}

func eachWithContent(ctx context.Context, client api.Client, query api.ContentQuery, visit func(*api.Record)) error {
	for {
		page, err := api.ReadContent.Call(ctx, client, query)
		if err != nil {
			return err
		}
		for i := range page.Records {
			visit(&page.Records[i])
		}
		if query.After = page.Next; page.Next == "" {
			return nil
		}
	}
}

// pastPolicies asks the server for each version once.
func pastPolicies(ctx context.Context, client api.Client) replay.Policies {
	known := map[string]*policy.Policy{policy.BuiltIn().Version: policy.BuiltIn()}
	return func(version string) (*policy.Policy, error) {
		if _, asked := known[version]; !asked {
			known[version] = nil
			if text, err := api.GetPolicy.Call(ctx, client, api.ByVersion{Version: version}); err == nil {
				known[version], _ = policy.Parse(version, []byte(text.Source))
			}
		}
		if known[version] == nil {
			return nil, errors.New("the policy that decided it cannot be read; that takes the admin key of its tenant, or of the instance")
		}
		return known[version], nil
	}
}
