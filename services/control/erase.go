package control

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/journal"
	"github.com/interlock-guard/interlock/internal/kill"
	"github.com/interlock-guard/interlock/internal/ledger"
	"github.com/interlock-guard/interlock/internal/memory"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/screen"
	"github.com/interlock-guard/interlock/internal/view"
)

// An erasure is two acts. The first puts it on record before anything is
// destroyed; the second tells every replica that the key is gone. Actions,
// budgets and sessions stay: they hold no content, and keep the limits true.

func (c control) erase(ctx context.Context, caller api.Caller, want api.Erasure) (api.Erased, error) {
	tenant, err := caller.OneTenant()
	if err != nil {
		return api.Erased{}, err
	}
	if want.User == "" {
		return api.Erased{}, api.Errorf(http.StatusBadRequest, "name the user, as the platform does in userid")
	}
	e := view.Erasure{Tenant: tenant, UserRef: c.userRef(tenant, want.User), SharedRef: c.userRef("", want.User)}
	opener, err := c.Vault.Opener(ctx, e.UserRef)
	if err != nil {
		return api.Erased{}, err
	}
	erased := api.Erased{UserRef: e.UserRef, Found: opener != nil}
	_, err = c.View.Write(ctx, func(state *view.State) (*view.Act, record.Meta, error) {
		erased.Keys = keysOf(state, tenant, want.User)
		meta := recordOf(caller, tenant, record.TypeErasureBegun, e.UserRef)
		meta.UserRef, meta.Note = e.UserRef, noteWithout(want.Reason, want.User)
		return &view.Act{Erasure: &e}, meta, nil
	})
	if err == nil {
		erased.Confirmation, err = c.finishErasure(ctx, caller, e)
	}
	return erased, err
}

func (c control) finishErasure(ctx context.Context, caller api.Caller, e view.Erasure) (api.Confirmation, error) {
	if err := errors.Join(c.Vault.Destroy(ctx, e.UserRef), c.Vault.Destroy(ctx, e.SharedRef)); err != nil {
		return api.Confirmation{}, err
	}
	e.Done = true
	seq, err := c.View.Write(ctx, func(*view.State) (*view.Act, record.Meta, error) {
		meta := recordOf(caller, e.Tenant, record.TypeErasureDone, e.UserRef)
		meta.UserRef = e.UserRef
		return &view.Act{Erasure: &e}, meta, nil
	})
	if err != nil {
		return api.Confirmation{}, err
	}
	confirmation, _, err := c.View.Confirm(ctx, seq, "", kill.Mark{})
	if err := c.dropMemories(ctx, caller, e); err != nil {
		slog.Warn("an erased user's memories cannot be read, but still take room; erase again to free it", "error", err)
	}
	return confirmation, err
}

// finishErasures completes those that a crash cut short.
func (c control) finishErasures(ctx context.Context) error {
	state, err := c.View.Current(ctx, 0)
	if err != nil {
		return err
	}
	for _, e := range state.Erasing {
		if _, err := c.finishErasure(ctx, startUp, e); err != nil {
			return err
		}
	}
	return nil
}

// dropMemories deletes those that can no longer be opened, which would otherwise never be trimmed.
func (c control) dropMemories(ctx context.Context, caller api.Caller, e view.Erasure) error {
	entries, err := c.Journal.List(ctx, e.Tenant, memory.Keys(e.UserRef))
	if err != nil {
		return err
	}
	opener, err := c.Vault.Opener(ctx, e.UserRef) // the user may be back already
	if err != nil {
		return err
	}
	for _, entry := range entries {
		listed, err := ledger.Decode[memory.Entry](entry, nil)
		if err != nil {
			return err
		}
		if _, erased := listed.Text(opener); erased == nil || !listed.Live(time.Now()) {
			continue
		}
		err = c.Journal.Update(ctx, bus.HomeOf(e.Tenant), func(txn *journal.Txn) error {
			m, err := memory.Load(txn.Get, e.UserRef, listed.ID)
			if !m.Live(time.Now()) {
				return err
			}
			meta := recordOf(caller, e.Tenant, record.TypeMemoryDeleted, m.ID)
			meta.UserRef, meta.Note = e.UserRef, "erasure"
			return errors.Join(m.Delete(txn, time.Now()), txn.Append(&meta, nil, nil))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func keysOf(state *view.State, tenant, user string) []string {
	var ids []string
	for _, key := range state.Keys {
		if holder := key.Caller(); holder.Tenant == tenant && holder.User == user {
			ids = append(ids, holder.KeyID)
		}
	}
	slices.Sort(ids)
	return ids
}

func (c control) userRef(tenant, user string) string {
	return c.Vault.Root.Tenant(tenant).UserRef(user)
}

// noteWithout gives a reason as the record keeps it, which is for good: so not with the user's id.
func noteWithout(reason, user string) string {
	var out strings.Builder
	inWord := func(i int) bool {
		return i >= 0 && i < len(reason) && ('a' <= reason[i]|0x20 && reason[i]|0x20 <= 'z' || '0' <= reason[i] && reason[i] <= '9')
	}
	for i := 0; i < len(reason); i++ {
		if end := i + len(user); end <= len(reason) && strings.EqualFold(reason[i:end], user) && !inWord(i-1) && !inWord(end) {
			out.WriteString("[USER]")
			i = end - 1
		} else {
			out.WriteByte(reason[i])
		}
	}
	return screen.Note(out.String())
}
