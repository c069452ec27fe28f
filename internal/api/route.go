// Package api defines each HTTP route once, for the three parties to it: the
// gateway, which authenticates a request and carries it over the bus; the
// service that answers it; and the command that calls it.
package api

import (
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/interlock-guard/interlock/events"
)

// Role is what a key may do.
type Role string

// The roles. An admin may use every route, inside the key's tenant.
const (
	Platform  Role = "platform"
	Agent     Role = "agent"
	Approver  Role = "approver"
	Analyst   Role = "analyst"
	Responder Role = "responder"
	Admin     Role = "admin"
)

// Roles lists them all.
var Roles = []Role{Platform, Agent, Approver, Analyst, Responder, Admin}

// Caller is the holder of a key, as the gateway vouches for it.
type Caller struct {
	KeyID string `json:"key_id"`
	Name  string `json:"name"`
	Role  Role   `json:"role"`
	// Tenant is the only one that the caller may see or touch. The instance's
	// admin picks it with the query parameter "tenant"; left empty, it means all.
	Tenant string `json:"tenant,omitempty"`
	// Instance marks the instance's admin.
	Instance bool `json:"instance,omitzero"`
	// User and UserRoles are those that the key is bound to, if any.
	User      string   `json:"user,omitempty"`
	UserRoles []string `json:"user_roles,omitempty"`
}

// Sees reports whether the caller may know of something that is a tenant's.
func (c Caller) Sees(tenant string) bool {
	return c.Tenant == tenant || c.Instance && c.Tenant == ""
}

// OneTenant returns the caller's tenant, for a route that needs exactly one.
func (c Caller) OneTenant() (string, error) {
	if c.Tenant == "" {
		return "", Errorf(http.StatusBadRequest, "name a tenant: --tenant, or the query parameter tenant")
	}
	return c.Tenant, nil
}

// Spec is what the gateway knows of a route.
type Spec struct {
	// Pattern is a method and a path, as for [http.ServeMux].
	Pattern string
	Summary string
	// Service answers it.
	Service string
	// Roles may call it, besides admins.
	Roles []Role
	// InstanceOnly keeps it for the instance's admin.
	InstanceOnly bool

	// Request and Response describe the route. A stream has no Response.
	Request, Response reflect.Type
}

// Permits reports whether the caller may use the route.
func (s Spec) Permits(c Caller) bool {
	if s.InstanceOnly {
		return c.Instance
	}
	return c.Role == Admin || slices.Contains(s.Roles, c.Role)
}

var subjectToken = strings.NewReplacer(" ", "", "/", "_", "{", "", "}", "")

func (s Spec) subject() string { return "api." + s.Service + "." + subjectToken.Replace(s.Pattern) }

// Route takes a Req and answers with a Resp as JSON. A field of Req is filled
// from the path, the query or the JSON body, by the name in its json tag.
type Route[Req, Resp any] struct{ Spec }

// Stream is a route whose answer has any length and any content type.
type Stream[Req any] struct{ Spec }

// None is the request or the answer of a route that has none.
type None struct{}

var specs []Spec

// Specs lists every route.
func Specs() []Spec { return specs }

func route[Req, Resp any](s Spec) Route[Req, Resp] {
	s.Response = reflect.TypeFor[Resp]()
	return Route[Req, Resp](stream[Req](s))
}

func stream[Req any](s Spec) Stream[Req] {
	s.Request = reflect.TypeFor[Req]()
	specs = append(specs, s)
	return Stream[Req]{s}
}

// Errorf makes an error whose words reach the caller. Those of any other error
// only reach the log.
func Errorf(status int, format string, args ...any) *events.Problem {
	return &events.Problem{Title: http.StatusText(status), Status: status, Detail: fmt.Sprintf(format, args...)}
}

// StatusOf returns the status of a problem, and 0 for any other error.
func StatusOf(err error) int {
	if problem, ok := errors.AsType[*events.Problem](err); ok {
		return problem.Status
	}
	return 0
}
