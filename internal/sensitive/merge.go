package sensitive

import (
	"cmp"
	"slices"
)

// merge joins matches that overlap into one of the gravest type. Those that reach
// past settled stay pending, and move it back to their start.
func merge(all []Match, settled int) (merged, pending []Match, _ int) {
	if len(all) == 0 {
		return all, nil, settled
	}
	slices.SortFunc(all, func(a, b Match) int {
		if a.Start != b.Start {
			return a.Start - b.Start
		}
		return cmp.Or(b.End-a.End, b.gravity()-a.gravity(), len(a.Rule)-len(b.Rule), cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Type, b.Type))
	})
	merged = all[:0]
	for i := 0; i < len(all); {
		m, next := all[i], i+1
		for ; next < len(all) && all[next].Start < m.End; next++ {
			other := all[next]
			if m.Type == standInType && other.End > m.End || m.Type != standInType && other.Type != standInType && other.gravity() > m.gravity() {
				m.Type, m.Rule = other.Type, other.Rule
			}
			m.End = max(m.End, other.End)
		}
		if m.End > settled {
			return merged, all[i:], min(settled, m.Start)
		}
		if m.Type != standInType {
			merged = append(merged, m)
		}
		i = next
	}
	return merged, nil, settled
}

// OutsideRule is the rule of a match that an outside recogniser made. It gives way
// to any other, so that the recogniser cannot soften what is done with a value.
const OutsideRule = "presidio"

func (m Match) gravity() int {
	if m.Rule == OutsideRule {
		return -1
	}
	switch m.Type {
	case standInType:
		return 5
	case Secret:
		return 4
	case Card, SSN, ChineseID, NationalID, Passport:
		return 3
	case IBAN, DriverLicense, Plate, IP:
		return 1
	case Email, Phone:
		return 0
	}
	return 2 // the policy's own
}
