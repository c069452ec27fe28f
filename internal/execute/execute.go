// Package execute runs the tools that the gate runs itself. It decides nothing:
// it is given a call that was released, and says how that ended.
package execute

import (
	"context"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/egress"
	"github.com/interlock-guard/interlock/internal/policy"
)

// Job is one call of a tool that has [policy.Run].
type Job struct {
	Tool      *policy.Tool
	Arguments map[string]any
	// Tenant and User are whom it is for.
	Tenant, User   string
	IdempotencyKey string
	// Approved is the dry run that an approver saw, if any.
	Approved *api.DryRun
}

// Report is how a job ended.
type Report struct {
	Status events.ActionState
	// Result is JSON, and not yet screened.
	Result []byte
	Visits []egress.Visit
	// Refusal is set when the egress rules stopped a request.
	Refusal *events.Reason
}

// Check says why a job cannot run, from its arguments alone.
func (j *Job) Check() *events.Reason {
	if j.Tool.Run.HTTP != nil {
		_, reason := j.address()
		return reason
	}
	_, reason := j.stdin()
	return reason
}

// Run runs a job that passed [Job.Check], within its tool's timeout. It asks
// killed before each further effect.
func (j *Job) Run(ctx context.Context, pool *egress.Pool, killed func() bool) Report {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(j.Tool.Timeout))
	defer cancel()
	if j.Tool.Run.HTTP != nil {
		return j.request(ctx, pool, killed)
	}
	return j.command(ctx, killed)
}

func invalid(message string) *events.Reason {
	return &events.Reason{Code: events.CodeInvalidArguments, Rule: "run", Message: message}
}

// encode cannot fail: the values are ours, and what is not UTF-8 is replaced.
func encode[T any](value T) []byte {
	data, _ := json.Marshal(value, jsontext.AllowInvalidUTF8(true))
	return data
}
