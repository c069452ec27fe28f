package provenance

import (
	"encoding/binary"
	"slices"

	"github.com/interlock-guard/interlock/internal/weigh"
)

// A generation is full at either bound. A table keeps two.
const (
	maxEntries = 1 << 15
	maxSources = 1 << 12
)

// State is a session's provenance: the fold of its deltas. The zero value is an
// empty session. It may be read concurrently, but not while Apply runs.
//
// It is bounded, and forgets its oldest entries first. Forgotten trust means
// more holds. Where forgetting could mean fewer, the table is marked as lost
// and its rule assumes the worst.
type State struct {
	tables [tableCount]table
	// privateShapes has a bit for each shape of value in the private table.
	privateShapes uint32
}

// Apply adds a delta. One that cannot be read marks every table as lost.
func (s *State) Apply(d Delta) {
	for len(d) > 0 {
		id, label, digests, rest, ok := d.next()
		if !ok {
			for id := range s.tables {
				s.tables[id].lost, s.tables[id].lostLongAgo = true, false
			}
			return
		}
		s.apply(id, label, digests)
		d = rest
	}
}

func (s *State) apply(id tableID, label string, digests []byte) {
	t := &s.tables[id]
	switch {
	case len(digests) > 0:
	case label == signalRotate:
		t.rotate()
	default:
		t.lost, t.lostLongAgo = true, false
	}
	if t.young.entries == nil && len(digests) > 0 {
		t.young.entries = make(map[uint64]uint16, min(len(digests)/id.width(), maxEntries))
	}
	for raw := range slices.Chunk(digests, id.width()) {
		var full [8]byte
		copy(full[:], raw)
		digest := binary.LittleEndian.Uint64(full[:])
		t.add(digest, label)
		if id == private {
			s.privateShapes |= 1 << (digest & shapeBits)
		}
	}
}

// Age forgets on purpose what came before the last Age, and so loses nothing.
func (s *State) Age() {
	for id := range s.tables {
		t := &s.tables[id]
		lost := t.lost && !t.lostLongAgo
		if len(t.young.entries) > 0 && t.filled {
			// Both generations are of this age, so both stay.
			t.lost, t.lostLongAgo, t.filled = lost, lost, false
			continue
		}
		*t = table{old: t.young, lost: lost, lostLongAgo: lost}
	}
}

// Snapshot returns one delta that rebuilds the state from an empty one.
func (s *State) Snapshot() Delta {
	var d Delta
	for id := range tableCount {
		t := &s.tables[id]
		if len(t.old.entries) > 0 {
			d = t.old.appendTo(d, id).section(id, signalRotate, nil)
		}
		d = t.young.appendTo(d, id)
		if t.lost {
			d = d.section(id, signalLost, nil)
		}
	}
	return d
}

// Size estimates the bytes that the state points to.
func (s *State) Size() int {
	const sourceBytes = 48
	size := 0
	for id := range s.tables {
		for _, g := range [...]*generation{&s.tables[id].young, &s.tables[id].old} {
			size += weigh.Map(g.entries, 0) + len(g.sources)*sourceBytes
		}
	}
	return size
}

// Len is the number of digests held.
func (s *State) Len() int {
	n := 0
	for id := range s.tables {
		n += len(s.tables[id].young.entries) + len(s.tables[id].old.entries)
	}
	return n
}

// A table maps digests to the source that first gave them.
type table struct {
	young, old generation
	lost       bool
	// lostLongAgo means that nothing was lost since the last [State.Age].
	lostLongAgo bool
	// filled means that a generation has filled up since then.
	filled bool
}

func (t *table) find(digest uint64) (source string, ok bool) {
	if i, ok := t.old.entries[digest]; ok {
		return t.old.sources[i], true
	}
	if i, ok := t.young.entries[digest]; ok {
		return t.young.sources[i], true
	}
	return "", false
}

func (t *table) has(digest uint64) bool { return t.young.has(digest) || t.old.has(digest) }

func (t *table) add(digest uint64, source string) {
	g := &t.young
	if g.has(digest) {
		return
	}
	if len(g.entries) == maxEntries || len(g.sources) == maxSources && g.sources[maxSources-1] != source {
		t.rotate()
	}
	if g.entries == nil {
		g.entries = map[uint64]uint16{}
	}
	if len(g.sources) == 0 || g.sources[len(g.sources)-1] != source {
		g.sources = append(g.sources, source)
	}
	g.entries[digest] = uint16(len(g.sources) - 1)
}

func (t *table) rotate() {
	if len(t.old.entries) > 0 {
		t.lost, t.lostLongAgo = true, false
	}
	t.old, t.young, t.filled = t.young, generation{}, true
}

type generation struct {
	entries map[uint64]uint16 // to an index into sources
	sources []string
}

func (g *generation) has(digest uint64) bool {
	_, ok := g.entries[digest]
	return ok
}

func (g *generation) appendTo(d Delta, id tableID) Delta {
	bySource := make([][]uint64, len(g.sources))
	for digest, i := range g.entries {
		bySource[i] = append(bySource[i], digest)
	}
	for i, digests := range bySource {
		slices.Sort(digests)
		d = d.section(id, g.sources[i], digests)
	}
	return d
}
