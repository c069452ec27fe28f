package provenance

import (
	"reflect"
	"testing"

	"github.com/go-json-experiment/json"
)

func TestStoredStateKeepsEveryFlag(t *testing.T) {
	for field := range reflect.TypeFor[table]().Fields() {
		if known := map[string]bool{"young": true, "old": true, "lost": true, "lostLongAgo": true, "filled": true}; !known[field.Name] {
			t.Errorf("add table.%s to the stored form, and to this test", field.Name)
		}
	}
	var want, got State
	want.Apply(Delta{}.section(seen, "document 1", []uint64{1, 2}).section(seen, signalRotate, nil).section(seen, "document 2", []uint64{3}))
	want.Apply(Delta{}.section(private, "result", []uint64{0x105}).section(named, signalLost, nil))
	want.tables[named].lostLongAgo, want.tables[seen].filled = true, true
	encoded, err := json.Marshal(want)
	if err == nil {
		err = json.Unmarshal(encoded, &got)
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v (%v), want %+v", got, err, want)
	}
	forgotten := want.Forgotten()
	if lost := forgotten.tables; forgotten.Len() != 0 || !lost[seen].lost || !lost[private].lost || lost[written].lost {
		t.Fatalf("forgetting must mark exactly the tables that held something: %+v", lost)
	}
}
