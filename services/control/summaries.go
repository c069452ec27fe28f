package control

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/kill"
	"github.com/interlock-guard/interlock/internal/view"
)

// listStops tells everyone who works with the tenant's agents what is stopped.
func (c control) listStops(ctx context.Context, caller api.Caller, _ api.None) (api.Stops, error) {
	state, err := c.View.Current(ctx, 0)
	if err != nil {
		return api.Stops{}, err
	}
	var list api.Stops
	for _, s := range switchesFor(caller, state) {
		if s.Scope == kill.User || s.Scope == kill.Session {
			s.Target = ""
		}
		list.Stops = append(list.Stops, s.Mark)
	}
	return list, nil
}

func (c control) listTools(ctx context.Context, caller api.Caller, _ api.None) (api.Tools, error) {
	state, err := c.View.Current(ctx, 0)
	if err != nil {
		return api.Tools{}, err
	}
	tools := map[[2]string]api.Tool{} // tenants may have the same policy
	for _, r := range livePolicies(caller, state) {
		p, err := r.Policy()
		if err != nil {
			return api.Tools{}, err
		}
		for name, t := range p.Tools {
			if caller.Tenant == "" || p.Lookup(name, caller.Tenant) != nil {
				tools[[2]string{name, p.Version}] = api.Tool{
					Name: name, Effect: string(t.Effect), Risk: string(t.Risk), Roles: t.Roles, Capabilities: t.Capabilities, PolicyVersion: p.Version,
				}
			}
		}
	}
	return api.Tools{Tools: slices.SortedFunc(maps.Values(tools), func(a, b api.Tool) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.PolicyVersion, b.PolicyVersion))
	})}, nil
}

// livePolicies are those that any session of the caller's tenants gets now.
func livePolicies(caller api.Caller, state *view.State) []*view.Revision {
	var live []*view.Revision
	_, own := state.Policies.Live(caller.Tenant)
	for owner := range state.Policies {
		if caller.Sees(owner) || owner == "" && own == nil {
			trial, settled := state.Policies.Live(owner)
			live = append(live, trial, settled)
		}
	}
	return slices.DeleteFunc(live, func(r *view.Revision) bool { return r == nil })
}
