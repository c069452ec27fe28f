package api

import "time"

// AssetKind is what sort of thing an [Asset] is.
type AssetKind string

// The kinds, in the order in which they are listed. Executables and tools are pinned.
const (
	AssetServer     AssetKind = "server"
	AssetExecutable AssetKind = "executable"
	AssetTool       AssetKind = "tool"
	AssetSkill      AssetKind = "skill"
	AssetModel      AssetKind = "model"
)

// AssetKinds lists them all.
var AssetKinds = []AssetKind{AssetServer, AssetExecutable, AssetTool, AssetSkill, AssetModel}

// PinState is how what a server offers stands to its pin.
type PinState string

// The states. What is changed or flagged is withheld.
const (
	Pinned   PinState = "pinned"
	Unpinned PinState = "unpinned"
	Changed  PinState = "changed"
	Flagged  PinState = "flagged"
)

// Asset is something that a tenant's agents depend on.
type Asset struct {
	Tenant string    `json:"tenant,omitempty"`
	Kind   AssetKind `json:"kind"`
	// Name is that of its server, for an executable.
	Name   string `json:"name"`
	Server string `json:"server,omitempty"`
	// Digest is of what was last seen, and Pin of what is accepted.
	Digest string   `json:"digest,omitempty"`
	Pin    string   `json:"pin,omitempty"`
	State  PinState `json:"state,omitempty"`
	// Detail is a tool's definition, a path, an address or a version.
	Detail string `json:"detail,omitempty"`
	// Before is the detail that was pinned, if this one is withheld.
	Before   string    `json:"before,omitempty"`
	LastUsed time.Time `json:"last_used,omitzero"`
}

// Withheld reports whether it waits to be pinned.
func (a Asset) Withheld() bool { return a.State == Changed || a.State == Flagged }

// Assets are by tenant, kind and name.
type Assets struct {
	Assets []Asset `json:"assets"`
}

// NewPins accepts what servers now offer.
type NewPins struct {
	// Digests are those that the inventory shows, so that nothing is pinned that
	// has changed again since it was looked at. Their first 32 digits are enough.
	Digests []string `json:"digests"`
}

// The routes of the inventory.
var (
	Inventory = route[None, Assets](Spec{
		Pattern: "GET /v1/inventory", Summary: "List servers, executables, tools, skills and models", Service: "audit", Roles: investigators,
	})
	PinAssets = route[NewPins, Assets](Spec{Pattern: "POST /v1/pins", Summary: "Pin tools and executables as they now are", Service: "control"})
)
