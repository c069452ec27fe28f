package step

import (
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/execute"
)

// Effect is a tool that the gate is to run, once its release is on disk.
type Effect struct {
	ActionID string
	Job      *execute.Job
}

// Sandbox is the look-up of what a sandbox would do. It changes nothing.
type Sandbox interface {
	// Probe says why there is none.
	Probe() error
	// DryRun runs once for each event.
	DryRun(*execute.Job) *api.DryRun
}
