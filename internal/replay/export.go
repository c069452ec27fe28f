package replay

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"go.yaml.in/yaml/v4"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/duration"
	"github.com/interlock-guard/interlock/internal/simulate"
	"github.com/interlock-guard/interlock/internal/step"
	"github.com/interlock-guard/interlock/internal/yamlv"
)

// Export gives the records of one session as a file for `interlock policy test`,
// in which each step expects the verdict that it got. The remarks name the steps
// that are left out, or that will fail until a masked value is filled in.
func Export(records []api.Record, past Policies, judges step.Judges) (file []byte, remarks []string, err error) {
	records = slices.DeleteFunc(slices.Clone(records), func(r api.Record) bool { return !isStep(&r) })
	if len(records) == 0 {
		return nil, nil, errors.New("the lake has no step of that session; a new record takes up to 2 seconds")
	}
	first := records[0]
	if slices.ContainsFunc(records, func(r api.Record) bool { return r.Tenant != first.Tenant }) {
		return nil, nil, errors.New("several tenants have a session of that id; name one with --tenant")
	}
	c := simulate.Case{Name: "session " + first.SessionID, Tenant: first.Tenant, Who: simulate.Who{User: first.UserRef}}
	then, clock := newWorlds(judges), first.Time
	for _, r := range records {
		s, err := rebuild(&r)
		var v events.Verdict
		p, unread := past(r.PolicyVersion)
		if err == nil && unread == nil {
			v, err = then.play(p, &r, s)
		}
		if err != nil {
			remarks = append(remarks, fmt.Sprintf("record %s is left out: %v", r.ID, err))
			continue
		}
		if answer := answerBefore(&r); answer != "" {
			c.Steps = append(c.Steps, simulate.Step{Answer: answer})
		}
		if pause := r.Time.Sub(clock).Truncate(time.Second); pause > 0 {
			c.Steps, clock = append(c.Steps, simulate.Step{Wait: duration.Duration(pause)}), clock.Add(pause)
		}
		if s.Session = ""; s.User == c.User {
			s.User = ""
		}
		if c.Steps = append(c.Steps, s); unread == nil && !reproduces(&r, v) {
			remarks = append(remarks, fmt.Sprintf("step %d (record %s): %v", len(c.Steps), r.ID, errNotReproduced))
		}
	}
	if len(c.Steps) == 0 {
		return nil, remarks, errors.New("no step of that session has its content any more")
	}
	dropUnusedStandIn(c.Steps)
	file, err = toYAML(simulate.Suite{Cases: []simulate.Case{c}}, remarks)
	return file, remarks, err
}

func dropUnusedStandIn(steps []simulate.Step) {
	if slices.ContainsFunc(steps, func(s simulate.Step) bool {
		return s.Call != nil && bytes.Contains(s.Call.Arguments, []byte(knownAddress))
	}) {
		return
	}
	for _, s := range steps {
		if m := s.Message; m != nil {
			m.Facts = m.Facts[:len(m.Facts)-1]
		}
	}
}

// toYAML goes by way of JSON, which has the names, and keeps the order of keys and every digit.
func toYAML(suite simulate.Suite, remarks []string) ([]byte, error) {
	encoded, err := json.Marshal(suite)
	if err != nil {
		return nil, err
	}
	var doc yaml.Node
	if err := yaml.Unmarshal(yamlv.FromJSON(encoded), &doc); err != nil {
		return nil, err
	}
	unflow(&doc)
	doc.HeadComment = "A recorded session, redacted. Each step expects the verdict that it got:\nchange `expect` and `reasons` where it should have got another."
	for _, remark := range remarks {
		doc.HeadComment += "\n" + remark
	}
	return yaml.Marshal(&doc)
}

// unflow lays a node out in blocks. Values keep their quotes, so none can be read as another type.
func unflow(n *yaml.Node) {
	n.Style &^= yaml.FlowStyle
	for i, child := range n.Content {
		if unflow(child); n.Kind == yaml.MappingNode && i%2 == 0 && child.Value != "<<" {
			child.Style = 0
		}
	}
}
