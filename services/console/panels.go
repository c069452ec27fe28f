package console

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/interlock-guard/interlock/dashboards"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/duration"
)

// panel is one of a dashboard, with its figures.
type panel struct {
	dashboards.Panel
	// Figures has one for each name; of a chart, they are its legend.
	Figures []figure
	// Chart is JSON for static/charts.js.
	Chart string
}

// figure is a number that leads to its records.
type figure struct {
	Name, Value, Link string
	// Share is its length as a bar.
	Share string
}

func (s scope) panels(list ...dashboards.Panel) ([]panel, error) {
	request := api.PanelRequest{Panel: dashboards.Dashboard{Panels: list}.IDs(), Every: duration.Duration(s.step)}
	answer, err := askWith(s.V, api.GetPanels, s.params(), request)
	if err != nil {
		return nil, err
	}
	panels := make([]panel, len(list))
	for i, p := range list {
		if points := answer.Panels[p.ID]; p.Kind.OverTime() {
			panels[i], err = s.chart(p, points)
		} else {
			panels[i] = s.ranking(p, points)
		}
		if err != nil {
			return nil, err
		}
	}
	return panels, nil
}

func (s scope) ranking(p dashboards.Panel, points []api.Point) panel {
	shown := panel{Panel: p}
	for _, point := range points {
		shown.Figures = append(shown.Figures, figure{
			Name: point.Name, Value: whole(point.Value), Link: s.rows(p.Rows(point.Name)),
			Share: fmt.Sprintf("%.1f%%", 100*point.Value/max(points[0].Value, 1)),
		})
	}
	return shown
}

// chartData is the type Chart of static/charts.js.
type chartData struct {
	Stacked bool   `json:"stacked"`
	Unit    string `json:"unit"`
	// Start and Step are in seconds.
	Start  int64    `json:"start"`
	Step   int64    `json:"step"`
	Series []series `json:"series"`
	// A click leads to Rows and a drag to Zoom, with the times put in.
	Rows string `json:"rows"`
	Zoom string `json:"zoom"`
}

type series struct {
	Name string `json:"name"`
	// Values has one for each step, and null where nothing happened.
	Values []*float64 `json:"values"`
}

// stackOrder keeps the rare and the grave at the foot of a bar, where they can be compared.
var stackOrder = []string{"deny", "require_approval", "duplicate", "allow"}

func (s scope) chart(p dashboards.Panel, points []api.Point) (panel, error) {
	start := floor(s.From, s.step)
	steps := int((s.To.Sub(start) + s.step - 1) / s.step)
	data := chartData{
		Stacked: p.Kind == dashboards.Bars, Unit: p.Unit, Start: start.Unix(), Step: int64(s.step.Seconds()),
		Rows: s.Link("records"), Zoom: s.Link(s.Path),
	}
	for _, point := range points {
		i := slices.IndexFunc(data.Series, func(line series) bool { return line.Name == point.Name })
		if i < 0 {
			i, data.Series = len(data.Series), append(data.Series, series{point.Name, make([]*float64, steps)})
		}
		if at := int(point.Time.Sub(start) / s.step); at >= 0 && at < steps {
			data.Series[i].Values[at] = &point.Value
		}
	}
	slices.SortStableFunc(data.Series, func(a, b series) int {
		return cmp.Compare(slices.Index(stackOrder, a.Name), slices.Index(stackOrder, b.Name))
	})
	shown := panel{Panel: p}
	for _, line := range data.Series {
		shown.Figures = append(shown.Figures, figure{Name: line.Name, Value: line.summary(data), Link: s.rows(p.Rows(line.Name))})
	}
	encoded, err := json.Marshal(data)
	shown.Chart = string(encoded)
	return shown, err
}

// summary is the sum of bars, and the last value of a line.
func (line series) summary(of chartData) string {
	var sum, last float64
	for _, value := range line.Values {
		if value != nil {
			sum, last = sum+*value, *value
		}
	}
	if of.Stacked {
		return whole(sum)
	}
	return fmt.Sprintf("last %.1f %s", last, of.Unit)
}
