package control

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/inventory"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/view"
)

// minDigest is how many digits name a digest.
const minDigest = 32

func (c control) pin(ctx context.Context, caller api.Caller, want api.NewPins) (api.Assets, error) {
	var pinned api.Assets
	sightings, err := inventory.Sightings(ctx, c.Node, caller.Tenant)
	if err != nil {
		return pinned, err
	}
	var chosen []*inventory.Sighting
	for i, digest := range want.Digests {
		digits := strings.TrimPrefix(digest, "sha256:")
		matches := slices.DeleteFunc(slices.Clone(sightings), func(s *inventory.Sighting) bool { return !strings.HasPrefix(s.Digest, "sha256:"+digits) })
		switch {
		case len(digits) < minDigest || len(matches) == 0:
			return pinned, api.Errorf(http.StatusNotFound, "no server now offers digest number %d; `interlock pin` lists what waits", i+1)
		case slices.ContainsFunc(matches, func(s *inventory.Sighting) bool { return s.Digest != matches[0].Digest }):
			return pinned, api.Errorf(http.StatusConflict, "digest number %d is the start of several; give all of it", i+1)
		}
		chosen = append(chosen, matches...)
	}
	for _, s := range chosen {
		var asset api.Asset
		err := c.enact(ctx, func(state *view.State) (*view.Act, record.Meta, error) {
			p, err := state.Policies.For(s.Tenant, "")
			if err != nil {
				return nil, record.Meta{}, err
			}
			asset = s.Asset(state, p)
			act, meta := s.Pin(caller, p)
			return act, meta, nil
		})
		if err != nil {
			return pinned, err
		}
		asset.Pin, asset.State, asset.Before = s.Digest, api.Pinned, ""
		pinned.Assets = append(pinned.Assets, asset)
	}
	return pinned, nil
}
