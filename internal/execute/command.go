package execute

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/jsonv"
	"github.com/interlock-guard/interlock/internal/sandbox"
)

// dryRunTimeout leaves the step, which waits for a dry run, time for its verdict.
const dryRunTimeout = 5 * time.Second

// ran is the result of a command.
type ran struct {
	ExitCode int              `json:"exit_code"`
	Stdout   string           `json:"stdout"`
	Stderr   string           `json:"stderr"`
	Changes  []api.FileChange `json:"changes,omitempty"`
	Error    string           `json:"error,omitempty"`
}

func (j *Job) stdin() ([]byte, *events.Reason) {
	name := j.Tool.Run.Sandbox.Stdin
	if name == "" {
		return []byte(jsonv.Canonical(j.Arguments)), nil
	}
	text, ok := j.Arguments[name].(string)
	if !ok {
		return nil, invalid("The argument " + name + " must be a string.")
	}
	return []byte(text), nil
}

// DryRun runs a command on a copy of its folder, and keeps nothing.
func (j *Job) DryRun(ctx context.Context) *api.DryRun {
	ctx, cancel := context.WithTimeout(ctx, min(dryRunTimeout, time.Duration(j.Tool.Timeout)))
	defer cancel()
	o, d, err := j.draft(ctx)
	if err != nil {
		return &api.DryRun{ExitCode: o.ExitCode, Error: err.Error()}
	}
	return &api.DryRun{ExitCode: o.ExitCode, Changes: d.changes}
}

// draft runs the command. The draft has no changes unless they are to be applied.
func (j *Job) draft(ctx context.Context) (o sandbox.Outcome, d draft, err error) {
	s := j.Tool.Run.Sandbox
	limits := sandbox.Limits{
		Time: time.Duration(j.Tool.Timeout), Memory: s.MemoryMB << 20, Processes: s.Processes,
		Disk: cmp.Or(s.DiskMB<<20, sandbox.DefaultDisk), Output: s.OutputKB << 10,
	}
	if d.folder = s.Folder; d.folder != "" {
		if d.before, err = readFolder(d.folder, limits.Disk); err != nil {
			return sandbox.Outcome{ExitCode: -1}, d, err
		}
	}
	stdin, _ := j.stdin() // it passed Check
	o, err = sandbox.Run(ctx, sandbox.Spec{Command: s.Command, ReadOnly: s.Read, Limits: limits}, stdin, d.before)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		err = errors.New("the program did not end in time")
	case err == nil && o.ExitCode == 0 && d.folder != "" && j.Tool.Effect.Writes():
		d.after = o.Files
		err = d.compare()
	}
	return o, d, err
}

// command fails cleanly in all but one case, since nothing leaves the sandbox
// before the changes are applied.
func (j *Job) command(ctx context.Context, killed func() bool) Report {
	o, d, err := j.draft(ctx)
	switch {
	case err != nil || o.ExitCode != 0:
	case j.Approved != nil && j.Approved.Error == "" && !slices.EqualFunc(d.changes, j.Approved.Changes, sameFile):
		err = errors.New("the program changed other files than in the dry run that was approved, so nothing was applied")
	case len(d.changes) == 0:
	case killed():
		err = errors.New("an operator has stopped this, so nothing was applied")
	default:
		err = d.apply()
	}
	result, status := ran{ExitCode: o.ExitCode, Stdout: string(o.Stdout), Stderr: string(o.Stderr)}, events.Failed
	if err != nil {
		result.Error = err.Error()
	} else if o.ExitCode == 0 {
		result.Changes, status = d.changes, events.Succeeded
	}
	if errors.Is(err, errPartly) {
		status = events.Unknown
	}
	return Report{Status: status, Result: encode(result)}
}

// sameFile leaves out size and content, or no file could hold the time of day.
func sameFile(a, b api.FileChange) bool { return a.Path == b.Path && a.Kind == b.Kind }
