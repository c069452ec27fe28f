package control

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/config"
	"github.com/interlock-guard/interlock/internal/policy"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/view"
)

func (c control) applyPolicy(ctx context.Context, caller api.Caller, want api.NewPolicy) (api.Revision, error) {
	revision, err := c.revise(caller, want)
	if err != nil {
		return api.Revision{}, err
	}
	return revision.Revision, c.enact(ctx, func(*view.State) (*view.Act, record.Meta, error) { return application(caller, revision) })
}

// revise checks a policy, and that the caller may apply it.
func (c control) revise(caller api.Caller, want api.NewPolicy) (*view.Revision, error) {
	p, err := policy.Parse(cmp.Or(want.Name, "policy"), []byte(want.Source))
	switch {
	case err != nil:
		return nil, api.Errorf(http.StatusBadRequest, "%v", err)
	case want.Share < 0 || want.Share > 100:
		return nil, api.Errorf(http.StatusBadRequest, "share must be from 1 to 100")
	case p.Outbound && !caller.Instance:
		return nil, api.Errorf(http.StatusForbidden, "a policy that names an address or a command can be applied only by the instance's admin")
	case p.Approvals.Webhook != nil && c.Config.WebhookSecret == "":
		return nil, api.Errorf(http.StatusBadRequest, "the policy has a webhook, so INTERLOCK_WEBHOOK_SECRET must be set to sign its calls")
	}
	return &view.Revision{Source: want.Source, Revision: api.Revision{
		Version: p.Version, Tenant: caller.Tenant, Share: cmp.Or(want.Share, 100), By: caller.Name, AppliedAt: time.Now().UTC(), Live: true,
	}}, nil
}

func application(caller api.Caller, r *view.Revision) (*view.Act, record.Meta, error) {
	meta := recordOf(caller, r.Tenant, record.TypePolicyApplied, fmt.Sprintf("%d%% of sessions", r.Share))
	meta.PolicyVersion = r.Version
	return &view.Act{Policy: r}, meta, nil
}

// applyStartPolicy applies the configured file if it is not the one that the
// last start applied. So a restart keeps what was applied since, and an edit of
// the file takes effect.
func (c control) applyStartPolicy(ctx context.Context) error {
	want := api.NewPolicy{Name: c.Config.Policy, Source: policy.BuiltInSource}
	if want.Name == "" {
		return nil
	}
	if want.Name != config.BuiltInPolicy {
		source, err := os.ReadFile(want.Name)
		if err != nil {
			return err
		}
		want.Source = string(source)
	}
	revision, err := c.revise(startUp, want)
	if err != nil {
		return err
	}
	revision.AtStart = true
	return c.enact(ctx, func(state *view.State) (*view.Act, record.Meta, error) {
		if revision.Version == cmp.Or(state.StartPolicy, policy.BuiltIn().Version) {
			return nil, record.Meta{}, nil
		}
		return application(startUp, revision)
	})
}

func (c control) rollBack(ctx context.Context, caller api.Caller, _ api.None) (api.Revisions, error) {
	err := c.enact(ctx, func(state *view.State) (*view.Act, record.Meta, error) {
		stack := state.Policies[caller.Tenant]
		if len(stack) == 0 {
			return nil, record.Meta{}, api.Errorf(http.StatusConflict, "no policy was applied here, so there is none to roll back")
		}
		meta := recordOf(caller, caller.Tenant, record.TypePolicyRolledBack, "")
		meta.PolicyVersion = stack[len(stack)-1].Version
		return &view.Act{RollBack: &caller.Tenant}, meta, nil
	})
	if err != nil {
		return api.Revisions{}, err
	}
	return c.listPolicies(ctx, caller, api.None{})
}

func (c control) listPolicies(ctx context.Context, caller api.Caller, _ api.None) (api.Revisions, error) {
	var list api.Revisions
	state, err := c.View.Current(ctx, 0)
	if err != nil {
		return list, err
	}
	live := livePolicies(caller, state)
	for _, owner := range slices.Sorted(maps.Keys(state.Policies)) {
		if owner != "" && !caller.Sees(owner) {
			continue
		}
		for _, r := range state.Policies[owner] {
			shown := r.Revision
			shown.Live = slices.Contains(live, r)
			list.Revisions = append(list.Revisions, shown)
		}
	}
	return list, nil
}

// getPolicy keeps the text of the shared policy from a tenant's admin: it may
// name other tenants and internal addresses.
func (c control) getPolicy(ctx context.Context, caller api.Caller, which api.ByVersion) (api.PolicyText, error) {
	state, err := c.View.Current(ctx, 0)
	if err != nil {
		return api.PolicyText{}, err
	}
	for owner, stack := range state.Policies {
		for _, r := range stack {
			if r.Version == which.Version && (caller.Instance || caller.Sees(owner)) {
				return api.PolicyText{Version: r.Version, Source: r.Source}, nil
			}
		}
	}
	return api.PolicyText{}, api.Errorf(http.StatusNotFound, "there is no such policy")
}
