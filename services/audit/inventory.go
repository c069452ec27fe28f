package audit

import (
	"context"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/inventory"
	"github.com/interlock-guard/interlock/internal/lake"
)

func (s *service) inventory(ctx context.Context, c api.Caller, _ api.None) (api.Assets, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	used, err := s.lake.Used(ctx, lake.ScopeOf(c))
	if err != nil {
		return api.Assets{}, unavailable(err)
	}
	assets, err := inventory.List(ctx, s.Node, c, used)
	return api.Assets{Assets: assets}, err
}
