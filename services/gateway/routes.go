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
		params, err := url.ParseQuery(r.URL.RawQuery)
		if err != nil {
			return api.Errorf(http.StatusBadRequest, "the query is not well formed")
		}
		if caller, err = spec.Admit(caller, params.Get("tenant")); err != nil {
			return err
		}
		params.Del("tenant")
		for _, name := range inPath {
			params.Set(name[1], r.PathValue(name[1]))
		}
		return spec.Forward(r.Context(), g.Bus.Conn, caller, params, body, w)
	}
}
