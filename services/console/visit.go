package console

import (
	"context"
	"crypto/subtle"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/interlock-guard/interlock/internal/api"
)

// askTimeout is a little longer than the audit service gives a query.
const askTimeout = 35 * time.Second

// visit is one request. Templates read its exported parts.
type visit struct {
	*console
	w http.ResponseWriter
	r *http.Request

	// Who is nil before sign-in.
	Who *person
	// token is the secret in the cookie.
	token string
	// Tenant is the one that the address names, if any.
	Tenant string
	query  url.Values
	// Failure is why the form that was sent had no effect.
	Failure error
}

// public serves a request that needs no sign-in.
func (c *console) public(serve func(*visit) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v := &visit{console: c, w: w, r: r, query: r.URL.Query()}
		v.Tenant = v.query.Get("tenant")
		var err error
		if r.ParseForm() != nil {
			err = api.Errorf(http.StatusBadRequest, "the address or the form is not well formed, or the form has more than %d KiB", maxForm>>10)
		} else {
			err = serve(v)
		}
		if err != nil {
			problemPage(err).write(v)
		}
	})
}

// private serves a person who is signed in, and takes only their own forms.
func (c *console) private(serve func(*visit) error) http.Handler {
	return c.public(func(v *visit) error {
		if err := v.recognise(); errors.Is(err, errSignedOut) {
			return v.toSignIn()
		} else if err != nil {
			return err
		}
		if v.posted() && subtle.ConstantTimeCompare([]byte(v.r.PostForm.Get("csrf")), []byte(v.CSRF())) != 1 {
			return api.Errorf(http.StatusForbidden, "the form is from an earlier sign-in, and nothing was changed; load the page again")
		}
		return serve(v)
	})
}

func (v *visit) posted() bool { return v.r.Method == http.MethodPost }

// CSRF is the value that every form carries.
func (v *visit) CSRF() string { return v.key.Digest("csrf", v.token) }

// Form gives a field of the form that was sent, or else of the address.
func (v *visit) Form(name string) string { return v.r.Form.Get(name) }

// Link gives the address of a page in this tenant. pairs are names and values.
func (v *visit) Link(path string, pairs ...string) string { return v.linkWith(path, nil, pairs...) }

// linkWith adds pairs to a query; an empty value takes its name out.
func (v *visit) linkWith(path string, query url.Values, pairs ...string) string {
	all := url.Values{}
	maps.Copy(all, query)
	for pair := range slices.Chunk(append([]string{"tenant", v.Tenant}, pairs...), 2) {
		if all.Del(pair[0]); pair[1] != "" {
			all.Set(pair[0], pair[1])
		}
	}
	return (&url.URL{Path: root + path, RawQuery: all.Encode()}).String()
}

// In gives the visit from which to link to something of a tenant. Only the
// instance's admin needs to name it.
func (v *visit) In(tenant string) *visit {
	if !v.Who.Instance {
		return v
	}
	in := *v
	in.Tenant = tenant
	return &in
}

// AllTenants reports whether the page mixes them.
func (v *visit) AllTenants() bool { return v.Who.Instance && v.Tenant == "" }

func (v *visit) redirect(to string) error {
	v.w.Header().Set("Location", to)
	v.w.WriteHeader(http.StatusSeeOther)
	return nil
}

// as gives the person in whichever of their roles fits a route.
func (v *visit) as(spec api.Spec) api.Caller {
	caller := v.Who.Caller
	for _, caller.Role = range v.Who.Roles {
		if spec.Permits(caller) {
			break
		}
	}
	return caller
}

// admit puts the person to the route's own check.
func (v *visit) admit(spec api.Spec) (api.Caller, error) { return spec.Admit(v.as(spec), v.Tenant) }

func (v *visit) may(spec api.Spec) bool { return spec.Permits(v.as(spec)) }

// relay has a service answer into w.
func (v *visit) relay(ctx context.Context, spec api.Spec, params url.Values, w http.ResponseWriter) error {
	caller, err := v.admit(spec)
	if err != nil {
		return err
	}
	return spec.Forward(ctx, v.Bus.Conn, caller, params, nil, w)
}

// ask calls a route as the person.
func ask[Req, Resp any](v *visit, route api.Route[Req, Resp], req Req) (Resp, error) {
	return askWith(v, route, nil, req)
}

// askWith is ask with parameters, which the service reads into the request.
func askWith[Req, Resp any](v *visit, route api.Route[Req, Resp], params url.Values, req Req) (resp Resp, err error) {
	caller, err := v.admit(route.Spec)
	if err != nil {
		return resp, err
	}
	body, err := json.Marshal(req, json.OmitZeroStructFields(true))
	if err != nil {
		return resp, api.Errorf(http.StatusBadRequest, "the address or the form is not valid UTF-8")
	}
	ctx, cancel := context.WithTimeout(v.r.Context(), askTimeout)
	defer cancel()
	answer, err := route.Ask(ctx, v.Bus.Conn, caller, params, body)
	if err == nil {
		err = json.Unmarshal(answer, &resp)
	}
	return resp, err
}
