package inventory

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/node"
	"github.com/interlock-guard/interlock/internal/policy"
	"github.com/interlock-guard/interlock/internal/view"
)

// list is an inventory under construction.
type list map[view.Pinnable]*api.Asset

func (l list) at(tenant string, kind api.AssetKind, name string) *api.Asset {
	key := view.Pinnable{Tenant: tenant, Kind: kind, Name: name}
	if l[key] == nil {
		l[key] = &api.Asset{Tenant: tenant, Kind: kind, Name: name}
	}
	return l[key]
}

// List joins what the policies name, what servers offered, and what the lake
// says was used.
func List(ctx context.Context, n *node.Node, caller api.Caller, used []api.Asset) ([]api.Asset, error) {
	control, err := n.View.Current(ctx, 0)
	if err != nil {
		return nil, err
	}
	sightings, err := Sightings(ctx, n, caller.Tenant)
	if err != nil {
		return nil, err
	}
	l := list{}
	for _, tenant := range tenantsOf(control, caller) {
		p, err := control.Policies.For(tenant, "")
		if err != nil {
			return nil, err
		}
		l.addPolicy(control, p, tenant, caller.Instance)
		for _, s := range sightings {
			if s.Tenant == tenant {
				*l.at(tenant, s.Kind, s.Name) = s.Asset(control, p)
				if s.Server != "" {
					l.at(tenant, api.AssetServer, s.Server)
				}
			}
		}
	}
	for _, u := range used {
		l.addUse(u)
	}
	var assets []api.Asset
	for _, a := range l {
		assets = append(assets, *a)
	}
	slices.SortFunc(assets, func(a, b api.Asset) int {
		return cmp.Or(cmp.Compare(a.Tenant, b.Tenant), slices.Index(api.AssetKinds, a.Kind)-slices.Index(api.AssetKinds, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	return assets, nil
}

// tenantsOf lists those that have a key, a pin or a policy. With none at all, it
// is the empty name, which has the shared policy.
func tenantsOf(control *view.State, caller api.Caller) []string {
	tenants := map[string]bool{}
	for _, key := range control.Keys {
		tenants[key.Tenant] = true
	}
	for what := range control.Pins {
		tenants[what.Tenant] = true
	}
	for tenant := range control.Policies {
		tenants[tenant] = true
	}
	if delete(tenants, ""); caller.Tenant != "" || len(tenants) == 0 {
		return []string{caller.Tenant}
	}
	return slices.Collect(maps.Keys(tenants))
}

// addPolicy shows where a server is only to the instance's admin, who wrote it.
func (l list) addPolicy(control *view.State, p *policy.Policy, tenant string, addresses bool) {
	pin := func(a *api.Asset) {
		if a.Pin = Pinned(control, p, view.Pinnable{Tenant: tenant, Kind: a.Kind, Name: a.Name}); a.Pin != "" {
			a.State = api.Pinned
		}
	}
	for name, tool := range p.Tools {
		if !tool.Tenants.Cover(tenant) {
			continue
		}
		a := l.at(tenant, api.AssetTool, name)
		if pin(a); tool.Server != "" {
			a.Server = l.at(tenant, api.AssetServer, tool.Server).Name
		}
	}
	for name, server := range p.Servers {
		if !addresses && l[view.Pinnable{Tenant: tenant, Kind: api.AssetServer, Name: name}] == nil {
			continue // it may be another tenant's
		}
		a := l.at(tenant, api.AssetServer, name)
		if u, err := url.Parse(server.URL); addresses && server.URL != "" && err == nil {
			a.Detail = u.Scheme + "://" + u.Host + u.Path
		} else if addresses {
			a.Detail = strings.Join(server.Command, " ")
		}
		if server.Pin != "" || len(server.Command) > 0 {
			executable := l.at(tenant, api.AssetExecutable, name)
			executable.Server = name
			pin(executable)
		}
	}
}

// addUse counts the use of a tool as that of its server and executable too.
func (l list) addUse(u api.Asset) {
	a := l.at(u.Tenant, u.Kind, u.Name)
	if a.LastUsed = u.LastUsed; u.Kind != api.AssetTool {
		a.Digest, a.Detail = u.Digest, u.Detail
	}
	for _, kind := range []api.AssetKind{api.AssetServer, api.AssetExecutable} {
		if of := l[view.Pinnable{Tenant: u.Tenant, Kind: kind, Name: a.Server}]; of != nil && u.LastUsed.After(of.LastUsed) {
			of.LastUsed = u.LastUsed
		}
	}
}
