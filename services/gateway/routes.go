package gateway

import (
	"net/http"
	"net/url"
	"regexp"

	"github.com/interlock-guard/interlock/internal/api"
)

var pathParameter = regexp.MustCompile(`\{(\w+)\}`)

// forward serves a route that a service answers.
func (g *gateway) forward(spec api.Spec) handler {
	inPath := pathParameter.FindAllStringSubmatch(spec.Pattern, -1)
	return func(w http.ResponseWriter, r *http.Request, caller api.Caller, body []byte) error {
		if !spec.Permits(caller) {
			if spec.InstanceOnly {
				return api.Errorf(http.StatusForbidden, "only the instance's admin may use this route")
			}
			return api.Errorf(http.StatusForbidden, "a key with the role %s may not use this route; these may: %v", caller.Role, append([]api.Role{api.Admin}, spec.Roles...))
		}
		params, err := url.ParseQuery(r.URL.RawQuery)
		if err != nil {
			return api.Errorf(http.StatusBadRequest, "the query is not well formed")
		}
		if tenant := params.Get("tenant"); caller.Instance {
			caller.Tenant = tenant
		} else if tenant != "" && tenant != caller.Tenant {
			return api.Errorf(http.StatusForbidden, "this key acts only in its own tenant")
		}
		params.Del("tenant")
		for _, name := range inPath {
			params.Set(name[1], r.PathValue(name[1]))
		}
		return spec.Forward(r.Context(), g.Bus.Conn, caller, params, body, w)
	}
}
