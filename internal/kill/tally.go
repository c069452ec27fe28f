package kill

import (
	"hash/maphash"
	"sync"
	"time"
)

const (
	tallySlot  = 10 * time.Minute
	tallySlots = 7 // the hour, and the slot under way
	// Past this many marks in a slot, new sessions and users go uncounted.
	tallyMarks = 200_000
)

// Tally counts the steps of about the last hour by their marks, so that a
// switch with a mistyped target shows that it matches nothing. It lives in
// memory, because a kill must not wait for the lake.
type Tally struct {
	mu    sync.Mutex
	slots [tallySlots]slot
}

type slot struct {
	number int64
	counts map[uint64]uint32
}

type tenantMark struct {
	tenant string
	mark   Mark
}

var tallySeed = maphash.MakeSeed()

// Add counts one step.
func (t *Tally) Add(tenant string, marks []Mark, now time.Time) {
	number := now.UnixNano() / int64(tallySlot)
	t.mu.Lock()
	defer t.mu.Unlock()
	s := &t.slots[number%tallySlots]
	if s.number != number {
		*s = slot{number: number, counts: map[uint64]uint32{}}
	}
	for _, mark := range marks {
		// Once for the tenant, and once for a switch that holds in all.
		for _, in := range [...]string{tenant, ""} {
			key := maphash.Comparable(tallySeed, tenantMark{in, mark})
			if len(s.counts) < tallyMarks || s.counts[key] > 0 {
				s.counts[key]++
			}
		}
	}
}

// Count returns how many steps a switch would have stopped.
func (t *Tally) Count(tenant string, mark Mark, now time.Time) int {
	number := now.UnixNano() / int64(tallySlot)
	key := maphash.Comparable(tallySeed, tenantMark{tenant, mark})
	t.mu.Lock()
	defer t.mu.Unlock()
	total := 0
	for _, s := range t.slots {
		if number-s.number < tallySlots {
			total += int(s.counts[key])
		}
	}
	return total
}
