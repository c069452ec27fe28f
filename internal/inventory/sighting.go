// Package inventory pins the tools and executables that MCP servers offer, and
// keeps what was last seen of each.
package inventory

import (
	"context"
	"errors"
	"time"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/clip"
	"github.com/interlock-guard/interlock/internal/journal"
	"github.com/interlock-guard/interlock/internal/ledger"
	"github.com/interlock-guard/interlock/internal/node"
	"github.com/interlock-guard/interlock/internal/policy"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/scrub"
	"github.com/interlock-guard/interlock/internal/view"
)

// maxDetail is how much of a definition is kept. A longer one is never pinned
// unasked, since nobody could review all of it.
const maxDetail = 128 << 10

// Sighting is a tool or an executable as a server offered it.
type Sighting struct {
	view.Pinnable
	Server string `json:"server,omitempty"`
	Digest string `json:"digest"`
	// Detail is a tool's definition or an executable's path, redacted once stored.
	Detail string `json:"detail"`
	// Before is the last detail that was accepted, while this one is not.
	Before  string `json:"before,omitempty"`
	Flagged bool   `json:"flagged,omitzero"`
}

// inPolicy is the policy's own pin, if any.
func inPolicy(p *policy.Policy, what view.Pinnable) string {
	if tool := p.Tools[what.Name]; what.Kind == api.AssetTool && tool != nil {
		return tool.Pin
	}
	if server := p.Servers[what.Name]; what.Kind == api.AssetExecutable && server != nil {
		return server.Pin
	}
	return ""
}

// Pinned gives the digest that is accepted, or none.
func Pinned(control *view.State, p *policy.Policy, what view.Pinnable) string {
	return control.Pinned(what, inPolicy(p, what))
}

func (s *Sighting) state(pin string) api.PinState {
	switch {
	case pin == s.Digest:
		return api.Pinned
	case pin != "":
		return api.Changed
	case s.Flagged:
		return api.Flagged
	}
	return api.Unpinned
}

// Withheld says why, in words for a caller. It is empty for what may be used.
func Withheld(kind api.AssetKind, state api.PinState) string {
	const how = " An admin can review it with `interlock pin`."
	switch {
	case state == api.Flagged:
		return "its definition reads like an attempt to instruct the model, or is too long to review." + how
	case state == api.Changed && kind == api.AssetTool:
		return "its definition has changed since it was pinned." + how
	case state == api.Changed:
		return "the server's executable has changed since it was pinned." + how
	}
	return ""
}

// Suspect reports whether a tool's definition needs a person's look before it is pinned.
func Suspect(p *policy.Policy, definition string) bool {
	return len(definition) > maxDetail || p.Detector.ScanJSON([]byte(definition)).Flagged
}

// See puts a sighting on record if it is news, and says how it stands. With
// first, one that has no pin and is not flagged is pinned as it is.
func See(ctx context.Context, n *node.Node, caller api.Caller, p *policy.Policy, s Sighting, first bool) (api.PinState, error) {
	control, err := n.View.Current(ctx, 0)
	if err != nil {
		return "", err
	}
	pin := Pinned(control, p, s.Pinnable)
	s.Flagged = s.Kind == api.AssetTool && pin != s.Digest && Suspect(p, s.Detail)
	if first && s.state(pin) == api.Unpinned {
		if pin, err = pinFirst(ctx, n, caller, s); err != nil {
			return "", err
		}
	}
	return s.state(pin), n.Journal.Update(ctx, bus.HomeOf(s.Tenant), func(txn *journal.Txn) error {
		key := "sighting." + n.Vault.Root.Tenant(s.Tenant).Short("sighting", string(s.Kind), s.Name)
		last, err := ledger.Decode[Sighting](txn.Get(key))
		if err != nil || last != nil && last.Digest == s.Digest {
			return err
		}
		next := s
		next.Detail = p.Scrubber.Text(clip.Text(s.Detail, maxDetail), scrub.Scope{}).Stored
		if last != nil && s.Digest != pin {
			if next.Before = last.Before; last.Digest == pin {
				next.Before = last.Detail
			}
		}
		meta := s.record(record.TypeOffered, caller)
		meta.Note, meta.Flagged, meta.PolicyVersion = meta.Note+": "+string(s.state(pin)), s.Flagged, p.Version
		return errors.Join(ledger.Store(txn, key, &next), txn.Append(&meta, nil, nil))
	})
}

// pinFirst gives the pin that holds afterwards, which may be a faster caller's.
func pinFirst(ctx context.Context, n *node.Node, caller api.Caller, s Sighting) (string, error) {
	seq, err := n.View.Write(ctx, func(control *view.State) (*view.Act, record.Meta, error) {
		if _, taken := control.Pins[s.Pinnable]; taken {
			return nil, record.Meta{}, nil
		}
		meta := s.record(record.TypePinned, caller)
		meta.Note += ": at first sight"
		return &view.Act{Pin: &view.Pin{Pinnable: s.Pinnable, Digest: s.Digest}}, meta, nil
	})
	if err != nil {
		return "", err
	}
	control, err := n.View.Current(ctx, seq)
	if err != nil {
		return "", err
	}
	return control.Pins[s.Pinnable].Digest, nil
}

func (s *Sighting) record(kind events.Type, caller api.Caller) record.Meta {
	meta := record.New(s.Tenant, kind, time.Now())
	meta.Actor, meta.KeyID, meta.Target, meta.Note = caller.Name, caller.KeyID, s.Digest, string(s.Kind)+" "+s.Name
	return meta
}

// Sightings reads the last of each, of one tenant or, with none, of all.
func Sightings(ctx context.Context, n *node.Node, tenant string) ([]*Sighting, error) {
	entries, err := n.Journal.List(ctx, tenant, "sighting.*")
	sightings := make([]*Sighting, len(entries))
	for i, entry := range entries {
		sightings[i], err = ledger.Decode[Sighting](entry, err)
	}
	return sightings, err
}

// Asset is the sighting as the inventory lists it.
func (s *Sighting) Asset(control *view.State, p *policy.Policy) api.Asset {
	a := api.Asset{Tenant: s.Tenant, Kind: s.Kind, Name: s.Name, Server: s.Server, Digest: s.Digest, Detail: s.Detail, Pin: Pinned(control, p, s.Pinnable)}
	if a.State = s.state(a.Pin); a.Withheld() {
		a.Before = s.Before
	}
	return a
}

// Pin is the act by which an operator accepts the sighting, and its record.
func (s *Sighting) Pin(caller api.Caller, p *policy.Policy) (*view.Act, record.Meta) {
	return &view.Act{Pin: &view.Pin{Pinnable: s.Pinnable, Digest: s.Digest, Over: inPolicy(p, s.Pinnable)}}, s.record(record.TypePinned, caller)
}
