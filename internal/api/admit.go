package api

import "net/http"

// Admit checks that a caller may use the route in the tenant that they name, if
// any, and returns them as the service is to see them. Every edge calls it.
func (s Spec) Admit(c Caller, tenant string) (Caller, error) {
	switch {
	case !s.Permits(c) && s.InstanceOnly:
		return c, Errorf(http.StatusForbidden, "only the instance's admin may use this route")
	case !s.Permits(c):
		return c, Errorf(http.StatusForbidden, "a key with the role %s may not use this route; these may: %v", c.Role, append([]Role{Admin}, s.Roles...))
	case c.Instance:
		c.Tenant = tenant
	case tenant != "" && tenant != c.Tenant:
		return c, Errorf(http.StatusForbidden, "this key acts only in its own tenant")
	}
	return c, nil
}
