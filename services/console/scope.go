package console

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/duration"
)

const day = 24 * time.Hour

// filterField is something that records can be filtered by.
type filterField struct{ Name, Help string }

// recordFields are those of the API, so a new one shows here by itself.
var recordFields = func() (fields []filterField) {
	for f := range reflect.TypeFor[api.RecordFilter]().Fields() {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); f.Type.Kind() == reflect.Slice {
			fields = append(fields, filterField{name, f.Tag.Get("help")})
		}
	}
	slices.SortFunc(fields, func(a, b filterField) int { return strings.Compare(a.Name, b.Name) })
	return fields
}()

// panelFields narrow a dashboard without contradicting any of its panels.
var panelFields = slices.DeleteFunc(slices.Clone(recordFields), func(f filterField) bool {
	return !slices.Contains([]string{"agent", "tool", "model", "policy_version"}, f.Name)
})

// scope is the time range and the filters of a page. All of it is in the address.
type scope struct {
	V      *visit
	Path   string
	Fields []filterField
	// Range is empty when the address has the two times.
	Range    string
	From, To time.Time
	step     time.Duration
	filter   url.Values
}

func (v *visit) scope(path, usual string, fields []filterField) (scope, error) {
	s := scope{V: v, Path: path, Fields: fields, filter: url.Values{}}
	for _, f := range fields {
		values := slices.Clone(v.query[f.Name])
		// That is how a form names a filter whose field is picked from a list.
		if v.query.Get("field") == f.Name && v.query.Get("value") != "" {
			values = append(values, v.query.Get("value"))
		}
		if slices.Sort(values); len(values) > 0 {
			s.filter[f.Name] = slices.Compact(values)
		}
	}
	if v.query.Get("from")+v.query.Get("to") != "" {
		return s, s.setTimes(v.query.Get("from"), v.query.Get("to"))
	}
	s.Range = cmp.Or(v.query.Get("range"), usual)
	span, err := duration.Parse(s.Range)
	if err != nil || span < time.Minute || span > maxSpan {
		return s, api.Errorf(http.StatusBadRequest, "range is a duration from 1m to 3650d, such as 24h or 7d")
	}
	s.step = stepFor(span)
	s.To = floor(time.Now(), s.step).Add(s.step)
	s.From = floor(s.To.Add(-span), s.step)
	return s, nil
}

const maxSpan = 3650 * day

// setTimes widens the range to the rollup's grain, which the page then shows.
func (s *scope) setTimes(from, to string) error {
	s.From, s.To = api.ParseTime(from, time.UTC), api.ParseTime(cmp.Or(to, time.Now().Format(time.RFC3339)), time.UTC)
	span := s.To.Sub(s.From)
	if s.From.Unix() < 0 || span <= 0 || span > maxSpan {
		return api.Errorf(http.StatusBadRequest, "from and to are times such as 2027-01-31T09:00Z, in that order and at most 3650 days apart")
	}
	// A wider range may need a longer step. A link has it as it ends up, and so the same rows.
	for ; s.step != stepFor(span); span = s.To.Sub(s.From) {
		s.step = stepFor(span)
		grain := min(s.step, time.Hour)
		s.From, s.To = floor(s.From, grain), floor(s.To.Add(grain-1), grain)
	}
	return nil
}

func stepFor(span time.Duration) time.Duration {
	const maxBars = 75
	for _, step := range []time.Duration{5 * time.Second, time.Minute, 5 * time.Minute, 10 * time.Minute, time.Hour, 3 * time.Hour, 12 * time.Hour} {
		if span <= maxBars*step {
			return step
		}
	}
	return (span/maxBars/day + 1) * day
}

// floor counts steps from 1970, as the lake does.
func floor(t time.Time, step time.Duration) time.Time {
	return time.Unix(t.Unix()-t.Unix()%int64(step/time.Second), 0).UTC()
}

// params are the filter as a route takes it.
func (s scope) params() url.Values {
	params := maps.Clone(s.filter)
	params.Set("from", s.From.Format(time.RFC3339))
	params.Set("to", s.To.Format(time.RFC3339))
	return params
}

// query is the scope as an address has it.
func (s scope) query() url.Values {
	if s.Range == "" {
		return s.params()
	}
	query := maps.Clone(s.filter)
	query.Set("range", s.Range)
	return query
}

// Link leads to a page with this scope, changed by pairs of names and values.
func (s scope) Link(path string, pairs ...string) string {
	return s.V.linkWith(path, s.query(), pairs...)
}

// rows leads to the records of this scope that also match a filter.
func (s scope) rows(filter url.Values) string {
	query := s.query()
	maps.Copy(query, filter)
	return s.V.linkWith("records", query)
}

// Kept gives the hidden fields of a form that sets the named ones anew.
func (s scope) Kept(except ...string) url.Values {
	query := s.query()
	if s.V.Tenant != "" {
		query.Set("tenant", s.V.Tenant)
	}
	maps.DeleteFunc(query, func(name string, _ []string) bool { return slices.Contains(except, name) })
	return query
}

// choice is a link that changes the scope.
type choice struct {
	Name, Value, Link string
	Current           bool
}

// Ranges are the usual ones.
func (s scope) Ranges() (ranges []choice) {
	for _, r := range []string{"5m", "1h", "6h", "24h", "7d", "30d"} {
		ranges = append(ranges, choice{Name: r, Link: s.V.linkWith(s.Path, s.filter, "range", r), Current: r == s.Range})
	}
	return ranges
}

// Filters are those in force, each with the link that takes it off.
func (s scope) Filters() (filters []choice) {
	for _, name := range slices.Sorted(maps.Keys(s.filter)) {
		for i, value := range s.filter[name] {
			without := s.query()
			without[name] = slices.Delete(slices.Clone(without[name]), i, i+1)
			filters = append(filters, choice{Name: name, Value: value, Link: s.V.linkWith(s.Path, without)})
		}
	}
	return filters
}

// Live reports whether the page keeps itself up to date.
func (s scope) Live() bool { return s.Range != "" && s.V.query.Has("live") }
