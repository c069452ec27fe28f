package view

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"sync"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/policy"
)

// Revision is a policy as it was applied.
type Revision struct {
	api.Revision
	Source string `json:"source"`
	// AtStart marks a policy that the control service was started with.
	AtStart bool `json:"at_start,omitzero"`

	once   sync.Once
	policy *policy.Policy
	err    error
}

// Policy compiles the revision on first use; most old ones never are.
func (r *Revision) Policy() (*policy.Policy, error) {
	r.once.Do(func() { r.policy, r.err = policy.Parse(r.Version, []byte(r.Source)) })
	return r.policy, r.err
}

// Policies holds each tenant's revisions, oldest first. Those under the empty
// name are for every tenant that has none of its own.
type Policies map[string][]*Revision

// For returns the policy that a session is judged by.
func (p Policies) For(tenant, session string) (*policy.Policy, error) {
	for _, owner := range [...]string{tenant, ""} {
		trial, settled := p.Live(owner)
		if trial != nil && percentile(session) < trial.Share {
			return trial.Policy()
		}
		if settled != nil {
			return settled.Policy()
		}
	}
	return policy.BuiltIn(), nil
}

// Live returns an owner's revisions that are in use: the newest if it is for a
// share of sessions, and the newest that is for all. Either may be nil.
func (p Policies) Live(owner string) (trial, settled *Revision) {
	stack := p[owner]
	for i, r := range slices.Backward(stack) {
		if r.Share == 100 {
			return trial, r
		}
		if i == len(stack)-1 {
			trial = r
		}
	}
	return trial, nil
}

// percentile places a session for good, so that a growing share keeps those it has.
func percentile(session string) int {
	sum := sha256.Sum256([]byte(session))
	return int(binary.BigEndian.Uint32(sum[:]) % 100)
}
