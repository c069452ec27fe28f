package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/config"
	"github.com/interlock-guard/interlock/internal/policy"
	"github.com/interlock-guard/interlock/internal/simulate"
	"github.com/interlock-guard/interlock/internal/yamlv"
	"github.com/interlock-guard/interlock/services"
)

type policyCmd struct {
	Init     policyInitCmd     `cmd:"" help:"Draft a cautious policy from an MCP server or an OpenAI tool list."`
	Check    policyCheckCmd    `cmd:"" help:"Report a policy's mistakes, and what is likely unwise."`
	Test     policyTestCmd     `cmd:"" help:"Run test cases against a policy, with no server. Exits 1 if one fails."`
	Replay   policyReplayCmd   `cmd:"" help:"Show which past verdicts a policy would change."`
	Case     policyCaseCmd     `cmd:"" help:"Write a past session as a redacted test case."`
	Apply    policyApplyCmd    `cmd:"" help:"Make a policy live, for one tenant or for all."`
	Rollback policyRollbackCmd `cmd:"" help:"Undo the last policy applied."`
	List     policyListCmd     `cmd:"" default:"withargs" help:"List the policies applied."`
	Show     policyShowCmd     `cmd:"" help:"Print a policy that was applied."`
}

// readPolicy tells a policy with mistakes from a file that cannot be read.
func readPolicy(path string) (*policy.Policy, []byte, error) {
	p, source, err := policy.ReadFile(path)
	if err != nil && source != nil {
		err = failure{err}
	}
	return p, source, err
}

type policyCheckCmd struct {
	File   string `arg:"" help:"The policy."`
	Strict bool   `help:"Fail on warnings too."`
	JSON   bool   `help:"Print the result as JSON."`
}

func (c policyCheckCmd) Run() error {
	p, _, err := readPolicy(c.File)
	if err != nil {
		return err
	}
	if c.JSON {
		err = printJSON(struct {
			Version  string          `json:"version"`
			Warnings []yamlv.Mistake `json:"warnings"`
		}{p.Version, p.Warnings})
	} else {
		for _, warning := range p.Warnings {
			fmt.Println("warning:", warning)
		}
		fmt.Printf("%s is valid: version %s, %d tool(s), %d intent(s).\n", c.File, p.Version, len(p.Tools), len(p.Intents))
	}
	if c.Strict && len(p.Warnings) > 0 {
		return failure{errors.New("the policy has warnings")}
	}
	return err
}

type policyTestCmd struct {
	Files  []string `arg:"" help:"Files of test cases."`
	Policy string   `placeholder:"FILE" help:"Tests this policy in place of the one that each file names."`
	JSON   bool     `help:"Print the results as JSON."`
}

func (c policyTestCmd) Run() error {
	var results []simulate.Result
	for _, path := range c.Files {
		suite, err := simulate.ReadSuite(path)
		if err != nil {
			return err
		}
		if cmp.Or(c.Policy, suite.Policy) == "" {
			return fmt.Errorf("%s names no policy; add the key policy, or pass --policy", path)
		}
		p, _, err := readPolicy(cmp.Or(c.Policy, suite.Policy))
		if err != nil {
			return err
		}
		results = append(results, suite.Run(p, services.Judges())...)
	}
	failed := 0
	for _, r := range results {
		if r.Failure != "" {
			failed++
		}
		if !c.JSON {
			fmt.Println(r)
		}
	}
	if !c.JSON {
		fmt.Printf("%d of %d cases passed.\n", len(results)-failed, len(results))
	} else if err := printJSON(results); err != nil {
		return err
	}
	if failed > 0 {
		return failure{fmt.Errorf("%d case(s) failed", failed)}
	}
	return nil
}

type policyApplyCmd struct {
	remote
	File  string `arg:"" help:"The policy."`
	Share int    `default:"100" help:"The percentage of sessions that get it; the rest keep the one before."`
}

func (c policyApplyCmd) Run(ctx context.Context, cfg config.Config) error {
	if c.Share < 1 {
		return errors.New("--share must be from 1 to 100")
	}
	_, source, err := readPolicy(c.File)
	if err != nil {
		return err
	}
	return call(ctx, cfg, c.remote, api.ApplyPolicy, api.NewPolicy{Source: string(source), Name: c.File, Share: c.Share}, func(r api.Revision) {
		fmt.Printf("Version %s is live for %d%% of the sessions of %s.\n", r.Version, r.Share, cmp.Or(r.Tenant, "every tenant with no policy of its own"))
	})
}

type policyRollbackCmd struct{ remote }

func (c policyRollbackCmd) Run(ctx context.Context, cfg config.Config) error {
	return call(ctx, cfg, c.remote, api.RollBackPolicy, api.None{}, printRevisions)
}

type policyListCmd struct{ remote }

func (c policyListCmd) Run(ctx context.Context, cfg config.Config) error {
	return call(ctx, cfg, c.remote, api.ListPolicies, api.None{}, printRevisions)
}

func printRevisions(list api.Revisions) {
	printTable(list.Revisions, "The built-in policy is live.", "VERSION TENANT SHARE APPLIED BY LIVE", func(r api.Revision) []string {
		return []string{r.Version, cmp.Or(r.Tenant, "(all)"), fmt.Sprintf("%d%%", r.Share), when(r.AppliedAt), r.By, fmt.Sprint(r.Live)}
	})
}

type policyShowCmd struct {
	remote
	Version string `arg:"" help:"A verdict's policy_version."`
}

func (c policyShowCmd) Run(ctx context.Context, cfg config.Config) error {
	return call(ctx, cfg, c.remote, api.GetPolicy, api.ByVersion{Version: c.Version}, func(p api.PolicyText) { fmt.Print(p.Source) })
}
