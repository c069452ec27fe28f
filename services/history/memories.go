package history

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/journal"
	"github.com/interlock-guard/interlock/internal/kill"
	"github.com/interlock-guard/interlock/internal/ledger"
	"github.com/interlock-guard/interlock/internal/memory"
	"github.com/interlock-guard/interlock/internal/node"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/screen"
	"github.com/interlock-guard/interlock/internal/session"
	"github.com/interlock-guard/interlock/internal/step"
	"github.com/interlock-guard/interlock/internal/vault"
	"github.com/interlock-guard/interlock/internal/view"
)

// Another tenant's or user's memory gets the same answer as one that never was.
var errNoMemory = api.Errorf(http.StatusNotFound, "there is no such memory")

type memories struct{ *node.Node }

// shelf is one user's memories, as one caller sees them.
type shelf struct {
	caller        api.Caller
	user, userRef string
	key           vault.Key
	opener        *vault.Sealer
	control       *view.State
	quarantines   []kill.Switch
}

func (m memories) shelf(ctx context.Context, c api.Caller, user string) (*shelf, error) {
	tenant, err := c.OneTenant()
	if err != nil {
		return nil, err
	}
	s := &shelf{caller: c, user: user, key: m.Vault.Root.Tenant(tenant)}
	s.userRef = s.key.UserRef(user)
	if s.control, err = m.View.Current(ctx, 0); err != nil {
		return nil, err
	}
	s.quarantines = s.control.Switches.Quarantines(tenant, time.Now())
	s.opener, err = m.Vault.Opener(ctx, s.userRef)
	return s, err
}

// show opens a memory; nil if it has ended, was erased or is kept from the caller.
func (s *shelf) show(e *memory.Entry) *api.Memory {
	if !e.Live(time.Now()) {
		return nil
	}
	text, erased := e.Text(s.opener)
	shown := &api.Memory{
		ID: e.ID, Tenant: s.caller.Tenant, User: s.user, Kind: e.Kind, Text: text, Trust: "trusted",
		SessionID: e.SessionID, Writer: e.Writer, Approver: e.Approver, Version: e.Version,
		CreatedAt: e.CreatedAt, UpdatedAt: e.UpdatedAt, ExpiresAt: e.ExpiresAt, Quarantined: e.Quarantine(s.key, s.quarantines),
	}
	if erased != nil || shown.Quarantined != "" && s.caller.Role == api.Platform {
		return nil
	}
	if e.Tainted {
		shown.Trust = "untrusted"
	}
	for _, source := range e.Sources.Known {
		shown.Sources = append(shown.Sources, source.ID)
	}
	return shown
}

func (s *shelf) record(kind events.Type, target string) record.Meta {
	meta := record.New(s.caller.Tenant, kind, time.Now())
	meta.Actor, meta.KeyID, meta.UserRef, meta.Target = s.caller.Name, s.caller.KeyID, s.userRef, target
	return meta
}

func (m memories) list(ctx context.Context, c api.Caller, q api.ByUser) (api.Memories, error) {
	var list api.Memories
	s, err := m.shelf(ctx, c, q.User)
	if err != nil {
		return list, err
	}
	entries, err := m.Journal.List(ctx, c.Tenant, memory.Keys(s.userRef))
	if err != nil {
		return list, err
	}
	for _, entry := range entries {
		e, err := ledger.Decode[memory.Entry](entry, nil)
		if err != nil {
			return api.Memories{}, err
		}
		if shown := s.show(e); shown != nil {
			list.Memories = append(list.Memories, *shown)
		}
	}
	slices.SortFunc(list.Memories, func(a, b api.Memory) int { return strings.Compare(a.ID, b.ID) }) // ids begin with their time
	return list, noteReading(ctx, m.Journal, c, len(list.Memories), s.record(record.TypeContentRead, "memories"))
}

// noteReading puts on record that an operator is shown content. The platform reads it at every turn.
func noteReading(ctx context.Context, j *journal.Journal, c api.Caller, shown int, meta record.Meta) error {
	if c.Role == api.Platform || shown == 0 {
		return nil
	}
	return j.Note(ctx, &meta)
}

func (m memories) correct(ctx context.Context, c api.Caller, fix api.Correction) (corrected api.Memory, err error) {
	if fix.Text == "" || len(fix.Text) > memory.MaxText {
		return corrected, api.Errorf(http.StatusBadRequest, "text must have from 1 to %d bytes", memory.MaxText)
	}
	s, err := m.shelf(ctx, c, fix.User)
	if err != nil {
		return corrected, err
	}
	err = m.Journal.Update(ctx, bus.HomeOf(c.Tenant), func(txn *journal.Txn) error {
		e, err := memory.Load(txn.Get, s.userRef, fix.ID)
		switch {
		case err != nil:
			return err
		case s.show(e) == nil:
			return errNoMemory
		case fix.Version != 0 && fix.Version != e.Version:
			return api.Errorf(http.StatusConflict, "the memory is at version %d; read it again", e.Version)
		case e.Kind == events.MemoryInstruction && c.Role == api.Platform:
			return api.Errorf(http.StatusForbidden, "an instruction needs approval; delete it, and send the new text as a memory write")
		}
		meta, now := s.record(record.TypeMemoryCorrected, e.ID), time.Now()
		text, err := s.screen(e, fix.Text)
		if err != nil {
			return err
		}
		if e.Write(s.opener, text, c.Name, now); e.Kind == events.MemoryInstruction {
			e.Approver = c.Name
		}
		if fix.TTL > 0 {
			if err := e.Keep(txn, s.key, time.Duration(fix.TTL), now); err != nil {
				return err
			}
		}
		if shown := s.show(e); shown != nil {
			corrected = *shown
		}
		sealed, err := vault.SealJSON(s.opener, meta.ID, &record.Content{Text: text})
		return errors.Join(err, e.Save(txn), txn.Append(&meta, nil, sealed))
	})
	return corrected, err
}

// screen holds a correction to what a first write is held to.
func (s *shelf) screen(e *memory.Entry, text string) (string, error) {
	p, err := s.control.Policies.For(s.caller.Tenant, e.SessionID)
	if err != nil {
		return "", err
	}
	screened := screen.Memory(&step.Step{Input: step.Input{Policy: p, Key: s.key, Session: &session.State{}}}, text)
	switch {
	case screened.BlockedBy != "":
		return "", api.Errorf(http.StatusBadRequest, "the text holds data of the type %s, which the policy does not let pass", screened.BlockedBy)
	case screened.Flagged:
		return "", api.Errorf(http.StatusBadRequest, "the text reads as an injected instruction, and is not remembered")
	}
	return screened.Stored, nil
}

// delete also takes a quarantined memory from the platform, whose user may ask for it.
func (m memories) delete(ctx context.Context, c api.Caller, which api.ByMemory) (api.ByID, error) {
	s, err := m.shelf(ctx, c, which.User)
	if err != nil {
		return api.ByID{}, err
	}
	return api.ByID{ID: which.ID}, m.Journal.Update(ctx, bus.HomeOf(c.Tenant), func(txn *journal.Txn) error {
		e, err := memory.Load(txn.Get, s.userRef, which.ID)
		if err != nil {
			return err
		}
		if !e.Live(time.Now()) {
			return errNoMemory
		}
		meta := s.record(record.TypeMemoryDeleted, e.ID)
		return errors.Join(e.Delete(txn, time.Now()), txn.Append(&meta, nil, nil))
	})
}
