package audit

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/interlock-guard/interlock/dashboards"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/lake"
)

// panelsAtOnce leaves connections for the sink and for other analysts.
const panelsAtOnce = 4

func (s *service) panels(ctx context.Context, c api.Caller, req api.PanelRequest) (api.Panels, error) {
	var panels []dashboards.Panel
	for _, id := range slices.Compact(slices.Sorted(slices.Values(req.Panel))) {
		p, ok := dashboards.Find(id)
		if !ok {
			return api.Panels{}, errNoPanel
		}
		panels = append(panels, p)
	}
	if len(panels) == 0 {
		return api.Panels{}, errNoPanel
	}
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	if err := s.resolve(ctx, c, &req.RecordFilter); err != nil {
		return api.Panels{}, err
	}
	points := make([][]api.Point, len(panels))
	queries, ctx := errgroup.WithContext(ctx)
	queries.SetLimit(panelsAtOnce)
	for i, p := range panels {
		queries.Go(func() (err error) {
			points[i], err = s.lake.Panel(ctx, lake.ScopeOf(c), p, req.RecordFilter, cmp.Or(time.Duration(req.Every), time.Hour))
			return err
		})
	}
	err := queries.Wait()
	answer := api.Panels{Panels: map[string][]api.Point{}}
	for i, p := range panels {
		answer.Panels[p.ID] = points[i]
	}
	return answer, unavailable(err)
}

var errNoPanel = api.Errorf(http.StatusBadRequest, "panel takes one or more of %v", append(dashboards.Overview.IDs(), dashboards.Usage.IDs()...))
