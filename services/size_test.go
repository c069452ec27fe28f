package services_test

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/session"
)

func liveHeap() int {
	runtime.GC()
	runtime.GC() // what pools hold goes in the second
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

// If some sessions weighed less than they hold, memory would grow as they filled the cache.
func TestASessionWeighsWhatItHolds(t *testing.T) {
	for _, turns := range []int{0, 1, 3, 30} {
		send := sender(t, "tools:\n  look: {effect: read, risk: low}\n")
		steps := []events.Data{events.Message{Text: "Hello."}}
		for n := range turns {
			id := fmt.Sprint("A-", 1000+n)
			arguments := fmt.Appendf(nil, `{"order":%q}`, id)
			steps = append(steps,
				events.Message{Text: "Where is my parcel " + id + "? I paid with 4111 1111 1111 1111."},
				events.Context{Items: []events.Item{{ID: "faq-" + id, Kind: "document", Text: "Parcels such as " + id + " leave within two days."}}},
				events.Plan{Steps: []events.PlanStep{{Tool: "look", Arguments: arguments}}},
				events.ToolCall{ActionID: id, Tool: "look", Arguments: arguments},
				events.ToolResult{ActionID: id, Status: events.Succeeded, Result: arguments},
			)
		}
		var changes [][]byte
		for _, data := range steps {
			change, err := json.Marshal(send(data).Change)
			if err != nil {
				t.Fatal(err)
			}
			changes = append(changes, change)
		}

		states := make([]*session.State, 2000/(1+turns))
		before := liveHeap()
		for i := range states {
			states[i] = new(session.State)
			for seq, encoded := range changes {
				var change session.Change
				if err := json.Unmarshal(encoded, &change); err != nil {
					t.Fatal(err)
				}
				states[i].Apply(&change, uint64(seq))
			}
		}
		holds, weighs := (liveHeap()-before)/len(states), states[0].Size()
		runtime.KeepAlive(send)
		if 4*weighs < 3*holds || 3*weighs > 4*holds {
			t.Errorf("after %d turns it holds %d bytes, and weighs %d", turns, holds, weighs)
		}
		runtime.KeepAlive(states)
	}
}
