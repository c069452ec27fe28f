package view

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"time"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/kill"
)

// Act is an operator's change to what every service obeys. One field is set.
type Act struct {
	// Key and Switch replace the one with the same id.
	Key    *Key         `json:"key,omitzero"`
	Switch *kill.Switch `json:"switch,omitzero"`
	Policy *Revision    `json:"policy,omitzero"`
	Pin    *Pin         `json:"pin,omitzero"`
	// RollBack names the tenant whose last revision is undone.
	RollBack *string  `json:"roll_back,omitzero"`
	Erasure  *Erasure `json:"erasure,omitzero"`
	// Seat is the hash of the key that gets the next NATS account.
	Seat string `json:"seat,omitempty"`
}

// Erasure is the destruction of a user's key, begun or done.
type Erasure struct {
	Tenant  string `json:"tenant"`
	UserRef string `json:"user_ref"`
	// SharedRef is the user's pseudonym in the kill switches that hold in all tenants.
	SharedRef string `json:"shared_ref"`
	Done      bool   `json:"done,omitzero"`
}

// Key is an API key as it is stored.
type Key struct {
	api.Key
	Hash string `json:"hash"`
}

// NewSecret makes the secret of a key.
func NewSecret() string { return "ilk_" + rand.Text() + rand.Text()[:14] }

// HashKey gives the stored form of a secret. Secrets are random, so a fast hash
// is enough.
func HashKey(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// State is the fold of the acts up to a sequence. It never changes.
type State struct {
	Seq      uint64
	Keys     map[string]Key // by hash
	Policies Policies
	Switches kill.Board
	Pins     map[Pinnable]Pin
	// Erasing holds the erasures that are begun and not done.
	Erasing []Erasure
	// LastStop is about when this process learnt of the last act that can void an approval.
	LastStop time.Time
	// StartPolicy is the version that the control service was last started with.
	StartPolicy string
	seats       seats
}

// Authenticate finds the holder of a secret.
func (s *State) Authenticate(secret string) (api.Caller, bool) {
	key, ok := s.Keys[HashKey(secret)]
	if !ok || !key.RevokedAt.IsZero() {
		return api.Caller{}, false
	}
	return key.Caller(), true
}

func newState() *State {
	return &State{Keys: map[string]Key{}, Policies: Policies{}, Switches: kill.Board{}, Pins: map[Pinnable]Pin{}}
}

func (s *State) clone() *State {
	next := *s
	next.Keys, next.Policies, next.Switches = maps.Clone(s.Keys), maps.Clone(s.Policies), maps.Clone(s.Switches)
	next.Pins = maps.Clone(s.Pins)
	return &next
}

func (s *State) apply(act Act) {
	switch {
	case act.Key != nil:
		s.Keys[act.Key.Hash] = *act.Key
	case act.Switch != nil:
		s.Switches.Set(*act.Switch)
		s.LastStop = time.Now()
	case act.Erasure != nil:
		s.Erasing = slices.DeleteFunc(slices.Clone(s.Erasing), func(e Erasure) bool { return e.UserRef == act.Erasure.UserRef })
		if s.LastStop = time.Now(); !act.Erasure.Done {
			s.Erasing = append(s.Erasing, *act.Erasure)
		}
	case act.Policy != nil:
		s.Policies[act.Policy.Tenant] = append(slices.Clip(s.Policies[act.Policy.Tenant]), act.Policy)
		if act.Policy.AtStart {
			s.StartPolicy = act.Policy.Version
		}
	case act.Seat != "":
		s.seats = s.seats.with(s.Keys[act.Seat])
	case act.Pin != nil:
		s.Pins[act.Pin.Pinnable] = *act.Pin
	case act.RollBack != nil:
		stack := s.Policies[*act.RollBack]
		s.Policies[*act.RollBack] = stack[:len(stack)-1]
	}
}
