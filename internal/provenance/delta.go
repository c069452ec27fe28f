package provenance

import (
	"encoding/binary"
	"slices"
	"strings"
	"unicode"

	"github.com/interlock-guard/interlock/internal/clip"
)

// Delta is a change to a [State]; nil is no change. Deltas can be joined with
// append. It holds keyed digests and source labels, never content.
//
// It is a run of sections. Each is a table's number, a label's length in one
// byte, the label, a count as a uvarint and that many little-endian digests.
// A section with no digests carries a signal in place of its label.
type Delta []byte

// A tableID names one of a state's tables. The numbers are stored in logs.
type tableID byte

const (
	named   tableID = iota // what the user said
	vouched                // trusted fields and links
	written                // what the model wrote into a system (rule 8)
	private                // sensitive values that were read (rule 10)
	seen                   // untrusted text
	tableCount
)

// The signals.
const (
	signalLost   = "lost"   // the table lacks entries that it should have
	signalRotate = "rotate" // the table starts a new generation
)

// width is the size of a table's digests in bytes. Untrusted text is by far the
// most, and gets by with short ones: a collision there can never grant trust.
func (id tableID) width() int {
	if id == seen {
		return 4
	}
	return 8
}

const (
	// maxBatch bounds what one text or result adds to one table.
	maxBatch = 1 << 15
	maxLabel = 96
)

func (d Delta) section(id tableID, label string, digests []uint64) Delta {
	d = slices.Grow(d, 2+len(label)+binary.MaxVarintLen32+len(digests)*id.width())
	d = append(d, byte(id), byte(len(label)))
	d = append(d, label...)
	d = binary.AppendUvarint(d, uint64(len(digests)))
	for _, digest := range digests {
		if id.width() == 4 {
			d = binary.LittleEndian.AppendUint32(d, uint32(digest))
		} else {
			d = binary.LittleEndian.AppendUint64(d, digest)
		}
	}
	return d
}

// next splits off the first section.
func (d Delta) next() (id tableID, label string, digests []byte, rest Delta, ok bool) {
	if len(d) < 2 || tableID(d[0]) >= tableCount || len(d) < 2+int(d[1]) {
		return 0, "", nil, nil, false
	}
	end := 2 + int(d[1])
	id, label, d = tableID(d[0]), string(d[2:end]), d[end:]
	count, n := binary.Uvarint(d)
	if n <= 0 || count > uint64((len(d)-n)/id.width()) {
		return 0, "", nil, nil, false
	}
	end = n + int(count)*id.width()
	return id, label, d[n:end], d[end:], true
}

// A batch gathers what one event adds to a state.
type batch struct {
	state   *State
	digests [tableCount][]uint64
	lost    [tableCount]bool
}

func (b *batch) add(id tableID, digest uint64) {
	if b.lost[id] || b.state.tables[id].young.has(digest) {
		return
	}
	// Repeats are dropped in bulk, which is cheaper than keeping a set.
	if len(b.digests[id]) == maxBatch {
		b.compact(id)
		if b.lost[id] = len(b.digests[id]) > maxBatch*7/8; b.lost[id] {
			return
		}
	}
	b.digests[id] = append(b.digests[id], digest)
}

// expect makes room for the digests of a text: about one for every few bytes.
func (b *batch) expect(id tableID, text string) {
	b.digests[id] = slices.Grow(b.digests[id], min(len(text)/4, maxBatch))
}

func (b *batch) compact(id tableID) {
	b.digests[id] = slices.Compact(sorted(b.digests[id], id.width()))
}

// sorted uses that digests are spread evenly: dealt out by their first byte,
// those of an ordinary text are nearly in order.
func sorted(digests []uint64, width int) []uint64 {
	if len(digests) < 32 {
		slices.Sort(digests)
		return digests
	}
	shift := 8 * (width - 1)
	var next [256]int32
	for _, digest := range digests {
		next[byte(digest>>shift)]++
	}
	var total int32
	for pile, size := range next {
		next[pile], total = total, total+size
	}
	dealt := make([]uint64, len(digests))
	for _, digest := range digests {
		pile := byte(digest >> shift)
		dealt[next[pile]] = digest
		next[pile]++
	}
	var start int32
	for _, end := range next {
		if end-start > 1 {
			slices.Sort(dealt[start:end])
		}
		start = end
	}
	return dealt
}

func (b *batch) delta(source string) Delta {
	var d Delta
	for id := range tableCount {
		if b.compact(id); len(b.digests[id]) > 0 {
			d = d.section(id, Label(source), b.digests[id])
		}
		if b.lost[id] {
			d = d.section(id, signalLost, nil)
		}
	}
	return d
}

// Label makes a source's name short and plain, since it is shown to the model.
func Label(source string) string {
	source = clip.Text(source, maxLabel)
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" _-.:/#()[]", r) {
			return r
		}
		return '_'
	}, source)
}
