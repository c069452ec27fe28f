// Package weigh estimates the memory that values hold, for caches with a limit in bytes.
package weigh

import (
	"math/bits"
	"reflect"
)

const (
	mapHeader  = 48
	leastSlots = 8
)

// Map counts a map's slots, of which even a map of one has eight, and for each
// entry so many bytes that it points to.
func Map[K comparable, V any](m map[K]V, pointed int) int {
	if m == nil {
		return 0
	}
	slots := leastSlots
	if len(m) > leastSlots {
		slots = 1 << bits.Len(uint(len(m)*8/7-1)) // it doubles when seven eighths are full
	}
	type slot struct {
		_ K
		_ V
	}
	return mapHeader + slots*(Of[slot]()+2) + len(m)*pointed
}

// Of is the size of a type, without what it points to.
func Of[T any]() int { return int(reflect.TypeFor[T]().Size()) }
