package intent

import (
	"context"
	"slices"
	"time"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/node"
	"github.com/interlock-guard/interlock/internal/policy"
	"github.com/interlock-guard/interlock/internal/session"
	"github.com/interlock-guard/interlock/internal/step"
)

// filterFor is both what retrieval is told and what its items are held to.
func filterFor(p *policy.Policy, tenant string, roles []string, now time.Time) api.Filter {
	filter := api.Filter{Tenant: tenant, Roles: roles, Status: "published", EffectiveAt: now.UTC(), PolicyVersion: p.Version}
	for _, sensitivity := range p.Context.Readable(roles) {
		filter.Sensitivities = append(filter.Sensitivities, string(sensitivity))
	}
	return filter
}

// excludes says why an item does not pass, or is empty.
func excludes(f api.Filter, item events.Item) events.Code {
	switch {
	case item.Tenant != "" && item.Tenant != f.Tenant:
		return events.CodeTenant
	case len(item.Roles) > 0 && !slices.ContainsFunc(item.Roles, func(role string) bool { return slices.Contains(f.Roles, role) }):
		return events.CodeRole
	case item.Sensitivity != "" && !slices.Contains(f.Sensitivities, item.Sensitivity):
		return events.CodeSensitivity
	case item.Status != "" && item.Status != f.Status:
		return events.CodeStatus
	case item.EffectiveAt.After(f.EffectiveAt):
		return events.CodeNotEffective
	}
	return ""
}

type filters struct{ *node.Node }

func (f filters) get(ctx context.Context, c api.Caller, reader api.Reader) (api.Filter, error) {
	tenant, err := c.OneTenant()
	if err != nil {
		return api.Filter{}, err
	}
	control, err := f.View.Current(ctx, 0)
	if err != nil {
		return api.Filter{}, err
	}
	p, err := control.Policies.For(tenant, reader.Session)
	if err != nil {
		return api.Filter{}, err
	}
	roles := step.SplitRoles(reader.Roles)
	if reader.Session != "" {
		token := f.Vault.Root.Tenant(tenant).Session(reader.Session)
		err = f.Journal.Read(ctx, bus.HomeOf(tenant), token, func(s *session.State) { roles = s.Cap(roles) })
	}
	return filterFor(p, tenant, roles, time.Now()), err
}
