package api

import "time"

// Revision is one application of a policy.
type Revision struct {
	// Version is a digest of the policy's text; verdicts name it.
	Version string `json:"version"`
	// Tenant is empty for the policy of every tenant that has none of its own.
	Tenant string `json:"tenant,omitempty"`
	// Share is the percentage of sessions that get it.
	Share     int       `json:"share"`
	By        string    `json:"by"`
	AppliedAt time.Time `json:"applied_at"`
	// Live reports whether any session gets it now.
	Live bool `json:"live"`
}

// NewPolicy applies a policy in the caller's tenant, or in all.
type NewPolicy struct {
	// Source is the YAML, and Name the file's name for error messages.
	Source string `json:"source"`
	Name   string `json:"name"`
	// Share defaults to 100.
	Share int `json:"share"`
}

// Revisions lists those that can be rolled back to, oldest first.
type Revisions struct {
	Revisions []Revision `json:"revisions"`
}

// ByVersion names a policy.
type ByVersion struct {
	Version string `json:"version"`
}

// PolicyText is a policy as it was written.
type PolicyText struct {
	Version string `json:"version"`
	Source  string `json:"source"`
}

var policyReaders = []Role{Analyst, Responder}

// The routes for policies.
var (
	ApplyPolicy    = route[NewPolicy, Revision](Spec{Pattern: "POST /v1/policies", Summary: "Apply a policy", Service: "control"})
	RollBackPolicy = route[None, Revisions](Spec{Pattern: "POST /v1/policies/rollback", Summary: "Undo the last policy applied", Service: "control"})
	ListPolicies   = route[None, Revisions](Spec{Pattern: "GET /v1/policies", Summary: "List the policies applied", Service: "control", Roles: policyReaders})
	GetPolicy      = route[ByVersion, PolicyText](Spec{Pattern: "GET /v1/policies/{version}", Summary: "Read a policy", Service: "control"})
)
