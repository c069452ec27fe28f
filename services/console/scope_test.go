package console

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/interlock-guard/interlock/dashboards"
	"github.com/interlock-guard/interlock/internal/api"
)

func scopeOf(t *testing.T, address string) scope {
	t.Helper()
	u, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	s, err := (&visit{query: u.Query()}).scope("", "24h", panelFields)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestARangeIsWidenedOnceToTheRollup(t *testing.T) {
	for query, want := range map[string]string{
		"from=2027-01-02T09:00:07&to=2027-01-02T09:01":                    "01-02 09:00:05 to 01-02 09:01:00 by 5s",
		"from=2027-01-02T09:00:07Z&to=2027-01-02T09:30:00.5Z":             "01-02 09:00:00 to 01-02 09:31:00 by 1m0s",
		"from=2027-01-02T09:10:00%2B05:30&to=2027-01-03T09:10:00%2B05:30": "01-02 03:00:00 to 01-03 04:00:00 by 1h0m0s",
		"from=2027-01-01&to=2027-01-31":                                   "01-01 00:00:00 to 01-31 00:00:00 by 12h0m0s",
		// Widening makes these too long for the step that they began with.
		"from=2027-01-02T09:00:30&to=2027-01-02T10:15:30": "01-02 09:00:00 to 01-02 10:20:00 by 5m0s",
		"from=2027-01-02T00:05&to=2027-01-02T12:35":       "01-02 00:00:00 to 01-02 13:00:00 by 1h0m0s",
	} {
		s := scopeOf(t, "?"+query)
		// A figure's link must lead to the same rows.
		for _, s := range []scope{s, scopeOf(t, s.Link("records"))} {
			if got := s.From.Format("01-02 15:04:05 to ") + s.To.Format("01-02 15:04:05 by ") + s.step.String(); got != want {
				t.Errorf("%s: got %s, want %s", query, got, want)
			}
		}
	}
}

func TestAChartPutsEachPointInItsStep(t *testing.T) {
	s := scopeOf(t, "?from=2027-01-02T09:00:00&to=2027-01-02T09:00:15")
	decisions, _ := dashboards.Find("decisions")
	shown, err := s.chart(decisions, []api.Point{
		{Time: s.From, Name: "allow", Value: 1200}, {Time: s.From.Add(10 * time.Second), Name: "allow", Value: 34}, {Time: s.From.Add(5 * time.Second), Name: "deny", Value: 1},
	})
	const want = `"series":[{"name":"deny","values":[null,1,null]},{"name":"allow","values":[1200,null,34]}]`
	if err != nil || !strings.Contains(shown.Chart, want) || shown.Figures[1].Value != "1,234" {
		t.Errorf("got %s %v (%v)", shown.Chart, shown.Figures, err)
	}
}
