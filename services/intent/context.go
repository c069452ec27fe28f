package intent

import (
	"cmp"
	"fmt"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/policy"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/screen"
	"github.com/interlock-guard/interlock/internal/session"
	"github.com/interlock-guard/interlock/internal/step"
)

func judgeContext(s *step.Step) error {
	context, err := step.Data[events.Context](s)
	if err != nil {
		return err
	}
	filter := filterFor(s.Policy, s.Event.Tenant, s.Roles, s.Now)
	s.Verdict.Items = []events.Item{}
	var all session.Sources
	for i, item := range context.Items {
		source := record.Source{
			ID: screen.ID(s, item.ID), Kind: screen.ID(s, item.Kind), Version: screen.ID(s, string(item.Version)),
			Digest: s.Key.Digest("item", item.Text), Dropped: excludes(filter, item),
		}
		if i < len(s.FirstSources) {
			// A retry changes no state, so it may show nothing that the session has not counted as read.
			source.Dropped = cmp.Or(s.FirstSources[i].Dropped, source.Dropped)
		}
		gone, read, err := withdrawn(s, item, source)
		if err != nil {
			return err
		}
		if source.Dropped = cmp.Or(gone, source.Dropped); source.Dropped == "" {
			source.Dropped = admit(s, item, source, fmt.Sprintf("/items/%d/text", i))
		}
		if source.Dropped != "" {
			s.Verdict.Dropped = append(s.Verdict.Dropped, events.Dropped{ID: item.ID, Code: source.Dropped})
		}
		// Observe mode hands every item back, so the model reads the dropped too.
		if s.Proceeds() && (source.Dropped == "" || s.Policy.Observes() && gone != events.CodeQuarantined) {
			all.Known, all.More = append(all.Known, read.Known...), all.More || read.More
			s.Change.Tainted, s.Change.Read = true, s.Change.Read.Max(policy.Sensitivity(item.Sensitivity))
			s.Learn(s.Tracker().Untrusted(source.Label(), item.Text))
		}
		s.Meta.Sources = append(s.Meta.Sources, source)
	}
	s.Change.Sources.Add(all, s.Session.Sources)
	return nil
}

// admit screens and labels an item that passed the filter, or says why it is
// dropped all the same. A flagged one passes: it is untrusted like any other.
func admit(s *step.Step, item events.Item, source record.Source, path string) events.Code {
	screened := screen.Item
	if s.Event.Edge.Chat != nil && item.Kind == step.Instructions {
		screened = screen.Instructions
	}
	text := screened(s, item.Text, path)
	if text.BlockedBy != "" {
		return events.CodeSensitiveData
	}
	item.Text, item.Source, item.Trust = text.Text, source.Label(), "untrusted"
	s.Verdict.Items = append(s.Verdict.Items, item)
	s.Content.Items = append(s.Content.Items, events.Item{ID: source.ID, Kind: source.Kind, Text: text.Stored, Sensitivity: item.Sensitivity})
	return ""
}
