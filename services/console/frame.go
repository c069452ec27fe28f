package console

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/kill"
)

// frameTimeout keeps one service that hangs from holding up every page.
const frameTimeout = 3 * time.Second

// frame is what surrounds every page.
type frame struct {
	// Stops are the newest few, and MoreStops counts the rest.
	Stops     []kill.Mark
	MoreStops int
	// StopsUnknown means that the control service did not answer.
	StopsUnknown bool
	// Backlog is nil if the tool gate did not answer.
	Backlog *api.Backlog
	// Tenants are those that the instance's admin can pick from.
	Tenants []string
}

func (v *visit) loadFrame() (f frame) {
	const shown = 3
	ctx, cancel := context.WithTimeout(v.r.Context(), frameTimeout)
	defer cancel()
	// A tenant that is not the person's own is for the page to refuse.
	quick := &visit{console: v.console, r: v.r.WithContext(ctx), Who: v.Who}
	var asking sync.WaitGroup
	asking.Go(func() {
		list, err := ask(quick.In(v.Tenant), api.ListStops, api.None{})
		f.MoreStops = max(len(list.Stops)-shown, 0)
		f.Stops, f.StopsUnknown = list.Stops[f.MoreStops:], err != nil
	})
	asking.Go(func() {
		if backlog, err := ask(quick.In(v.Tenant), api.GetBacklog, api.None{}); err == nil {
			f.Backlog = &backlog
		}
	})
	if v.Who.Instance {
		list, _ := ask(quick, api.ListKeys, api.None{}) // without them, the address can still name a tenant
		f.Tenants = []string{"", v.Tenant}
		for _, key := range list.Keys {
			f.Tenants = append(f.Tenants, key.Tenant)
		}
		slices.Sort(f.Tenants)
		f.Tenants = slices.Compact(f.Tenants)
	}
	asking.Wait()
	return f
}

// banner lets an open page learn of a switch.
func banner(v *visit) error { //nolint:unparam // the banner says itself what failed
	rendering{file: "banner", Frame: v.loadFrame()}.write(v)
	return nil
}

// section is an entry of the menu, for those who may use its route.
type section struct {
	Path, Title, Icon string
	route             api.Spec
	Current           bool
}

var sections = []section{
	{Path: "", Title: "Overview", Icon: "chart", route: api.GetPanels.Spec},
	{Path: "records", Title: "Records", Icon: "rows", route: api.Search.Spec},
	{Path: "impact", Title: "Impact", Icon: "spread", route: api.Impact.Spec},
	{Path: "approvals", Title: "Approvals", Icon: "inbox", route: api.ListUnknownActions.Spec},
	{Path: "switches", Title: "Kill switches", Icon: "power", route: api.ListSwitches.Spec},
	{Path: "integrity", Title: "Integrity", Icon: "shield", route: api.GetAuditStatus.Spec},
	{Path: "policy", Title: "Policy", Icon: "file", route: api.ListPolicies.Spec},
	{Path: "inventory", Title: "Inventory", Icon: "call", route: api.Inventory.Spec},
}

// Opens reports whether the person may open a section.
func (v *visit) Opens(path string) bool {
	return slices.ContainsFunc(sections, func(s section) bool { return s.Path == path && v.may(s.route) })
}
