package control

import (
	"testing"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/kill"
)

func TestTheTargetOfAWideScopeNamesATenantOrNone(t *testing.T) {
	admin, responder := api.Caller{Instance: true}, api.Caller{Tenant: "own"}
	for _, c := range []struct {
		caller         api.Caller
		scope          kill.Scope
		target, tenant string
	}{
		{admin, kill.Writes, "", ""},
		{admin, kill.Writes, "*", ""},
		{admin, kill.Egress, "all", ""},
		{admin, kill.Writes, "shop", "shop"},
		{admin, kill.Tenant, "all", "all"},
		{responder, kill.Writes, "all", "own"},
		{responder, kill.Writes, "other", "own"},
	} {
		s, err := switchFor(c.caller, api.NewSwitch{Scope: c.scope, Target: c.target, Reason: "drill"})
		if err != nil || s.Tenant != c.tenant {
			t.Errorf("%s %q: holds in %q (%v), want %q", c.scope, c.target, s.Tenant, err, c.tenant)
		}
	}
	if _, err := switchFor(responder, api.NewSwitch{Scope: kill.Tenant, Target: "other", Reason: "drill"}); err == nil {
		t.Error("a responder stopped another tenant")
	}
}
