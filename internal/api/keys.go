package api

import "time"

// Key describes an API key. Only a hash of its secret is stored.
type Key struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Role   Role   `json:"role"`
	Tenant string `json:"tenant,omitempty"`
	// Instance marks the instance's admin key, which has no tenant.
	Instance  bool      `json:"instance,omitzero"`
	User      string    `json:"user,omitempty"`
	UserRoles []string  `json:"user_roles,omitempty"`
	CreatedAt time.Time `json:"created_at"`
	RevokedAt time.Time `json:"revoked_at,omitzero"`
}

// Caller is the holder of the key.
func (k Key) Caller() Caller {
	return Caller{KeyID: k.ID, Name: k.Name, Role: k.Role, Tenant: k.Tenant, Instance: k.Instance, User: k.User, UserRoles: k.UserRoles}
}

// NewKey asks for a key.
type NewKey struct {
	Name string `json:"name"`
	Role Role   `json:"role"`
	// Tenant defaults to the caller's.
	Tenant    string   `json:"tenant"`
	User      string   `json:"user"`
	UserRoles []string `json:"user_roles"`
}

// CreatedKey holds the secret, which is shown this once.
type CreatedKey struct {
	Key
	Secret string `json:"key"`
}

// Keys is a list of keys, oldest first.
type Keys struct {
	Keys []Key `json:"keys"`
}

// ByID names what a route is about.
type ByID struct {
	ID string `json:"id"`
}

// The routes for keys.
var (
	CreateKey = route[NewKey, CreatedKey](Spec{Pattern: "POST /v1/keys", Summary: "Create a key", Service: "control"})
	ListKeys  = route[None, Keys](Spec{Pattern: "GET /v1/keys", Summary: "List keys", Service: "control"})
	RevokeKey = route[ByID, Key](Spec{Pattern: "DELETE /v1/keys/{id}", Summary: "Revoke a key", Service: "control"})
)
