package step

import (
	"testing"

	"github.com/interlock-guard/interlock/events"
)

func TestDataTakesWhatItsSchemaTakes(t *testing.T) {
	s := &Step{Input: Input{Event: &Event{}}}
	s.Event.Data = []byte(`{"action_id":"a","status":"failed","attempt":2.0}`)
	if result, err := Data[events.ToolResult](s); err != nil || result.Attempt != 2 {
		t.Errorf("%+v, %v", result, err)
	}
	s.Event.Data = []byte(`{"items":[{"effective_at":"2030-01-01t00:00:00z"},{"effective_at":null}]}`)
	if context, err := Data[events.Context](s); err != nil || context.Items[0].EffectiveAt.Year() != 2030 || !context.Items[1].EffectiveAt.IsZero() {
		t.Errorf("%+v, %v", context, err)
	}
}
