package view

import (
	"context"
	"errors"

	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/vault"
)

// An act is sealed under the instance's key. That keeps users' ids and a
// policy's text off the disk, and nobody who can only publish can forge one.
type sealedAct struct {
	Sealed []byte `json:"act"`
}

const actBinding = "act"

func (v *View) open(message []byte) (Act, error) {
	change, err := record.DecodeChange[sealedAct](message)
	if err != nil {
		return Act{}, err
	}
	return vault.OpenJSON[Act](v.sealer, actBinding, change.Sealed)
}

// Write appends the act that decide makes of the latest state, with its record,
// and returns its sequence. decide may return no act. It may run more than once,
// and only its last run counts.
func (v *View) Write(ctx context.Context, decide func(*State) (*Act, record.Meta, error)) (uint64, error) {
	// The state at hand is mostly the latest, and an act made of an older one conflicts.
	state, latest := v.leased.Load().state, false
	for {
		act, meta, err := decide(state)
		if err == nil && act != nil {
			if seq, err := v.append(ctx, state.Seq, act, &meta); !errors.Is(err, bus.ErrConflict) {
				return seq, err
			}
		} else if latest {
			return state.Seq, err
		}
		l, err := v.renew(ctx)
		if err != nil {
			return 0, err
		}
		state, latest = l.state, true
	}
}

func (v *View) append(ctx context.Context, after uint64, act *Act, meta *record.Meta) (uint64, error) {
	sealed, err := vault.SealJSON(v.sealer, actBinding, act)
	if err != nil {
		return 0, err
	}
	message, err := record.Encode(meta, &sealedAct{sealed}, nil)
	if err != nil {
		return 0, err
	}
	return v.bus.Append(ctx, bus.Expecting(bus.Acts, after, message))
}
