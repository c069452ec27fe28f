package control

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/kill"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/view"
)

const maxName = 256 // bytes

func newID(prefix string) string { return prefix + strings.ToLower(rand.Text()[:16]) }

func (c control) createKey(ctx context.Context, caller api.Caller, want api.NewKey) (api.CreatedKey, error) {
	want.Tenant = cmp.Or(want.Tenant, caller.Tenant)
	if err := checkKey(caller, want); err != nil {
		return api.CreatedKey{}, err
	}
	created := api.CreatedKey{Secret: view.NewSecret(), Key: api.Key{
		ID: newID("key_"), Name: want.Name, Role: want.Role, Tenant: want.Tenant, User: want.User, UserRoles: want.UserRoles, CreatedAt: time.Now().UTC(),
	}}
	return created, c.enact(ctx, func(*view.State) (*view.Act, record.Meta, error) {
		return creation(caller, created.Key, created.Secret)
	})
}

func creation(caller api.Caller, key api.Key, secret string) (*view.Act, record.Meta, error) {
	meta := recordOf(caller, key.Tenant, record.TypeKeyCreated, key.ID)
	meta.Note = string(key.Role) + " " + key.Name
	return &view.Act{Key: &view.Key{Key: key, Hash: view.HashKey(secret)}}, meta, nil
}

func revocation(caller api.Caller, key view.Key) (*view.Act, record.Meta, error) {
	key.RevokedAt = time.Now().UTC()
	return &view.Act{Key: &key}, recordOf(caller, key.Tenant, record.TypeKeyRevoked, key.ID), nil
}

func checkKey(caller api.Caller, k api.NewKey) error {
	badName := func(name string) bool {
		return strings.TrimSpace(name) == "" || len(name) > maxName || strings.ContainsFunc(name, unicode.IsControl)
	}
	switch {
	case !slices.Contains(api.Roles, k.Role):
		return api.Errorf(http.StatusBadRequest, "role must be one of %v", api.Roles)
	case badName(k.Name):
		return api.Errorf(http.StatusBadRequest, "name must be one line of 1 to %d bytes", maxName)
	case k.Tenant == "":
		_, err := caller.OneTenant()
		return err
	case badName(k.Tenant) || k.Tenant == record.Instance:
		return api.Errorf(http.StatusBadRequest, "tenant must be one line of 1 to %d bytes, other than %s", maxName, record.Instance)
	case len(k.User) > maxName:
		return api.Errorf(http.StatusBadRequest, "user may have at most %d bytes", maxName)
	case !caller.Instance && k.Tenant != caller.Tenant:
		return api.Errorf(http.StatusForbidden, "this key can make keys only for its own tenant")
	}
	return nil
}

func (c control) listKeys(ctx context.Context, caller api.Caller, _ api.None) (api.Keys, error) {
	var list api.Keys
	state, err := c.View.Current(ctx, 0)
	if err != nil {
		return list, err
	}
	for _, key := range state.Keys {
		if caller.Sees(key.Tenant) {
			list.Keys = append(list.Keys, key.Key)
		}
	}
	slices.SortFunc(list.Keys, func(a, b api.Key) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return list, nil
}

func (c control) revokeKey(ctx context.Context, caller api.Caller, which api.ByID) (revoked api.Key, err error) {
	err = c.enact(ctx, func(state *view.State) (act *view.Act, meta record.Meta, err error) {
		for _, key := range state.Keys {
			switch {
			case key.ID != which.ID || !caller.Sees(key.Tenant):
				continue
			case key.Instance && key.RevokedAt.IsZero():
				return nil, meta, api.Errorf(http.StatusConflict, "the instance's admin key is replaced by starting with another INTERLOCK_ADMIN_KEY")
			case key.RevokedAt.IsZero():
				act, meta, err = revocation(caller, key)
				key = *act.Key
			}
			revoked = key.Key
			return act, meta, err
		}
		return nil, meta, api.Errorf(http.StatusNotFound, "there is no such key")
	})
	return revoked, err
}

// registerAdmin makes the configured key the instance's admin, and the only one.
func (c control) registerAdmin(ctx context.Context) error {
	secret := c.Config.AdminKey
	for done := secret == ""; !done; {
		seq, err := c.View.Write(ctx, func(state *view.State) (*view.Act, record.Meta, error) {
			done = false
			if caller, ok := state.Authenticate(secret); !ok || !caller.Instance {
				return creation(startUp, api.Key{ID: newID("key_"), Name: "admin", Role: api.Admin, Instance: true, CreatedAt: time.Now().UTC()}, secret)
			}
			for hash, key := range state.Keys {
				if key.Instance && key.RevokedAt.IsZero() && hash != view.HashKey(secret) {
					return revocation(startUp, key)
				}
			}
			done = true
			return nil, record.Meta{}, nil
		})
		if err == nil && !done {
			// The service is ready only once every gateway knows the key.
			_, _, err = c.View.Confirm(ctx, seq, "", kill.Mark{})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
