// Package lanes tests eight bytes of text at once, without a branch. Scanners use
// it to pass over ordinary text, where a branch for each byte is most of the cost.
package lanes

import (
	"encoding/binary"
	"math/bits"
)

// Size is the number of bytes in [Bytes].
const Size = 8

// Bytes are eight bytes of text, the first one lowest.
type Bytes uint64

// Set says which of the eight passed a test. Sets combine with |, & and &^.
type Set uint64

const ones, tops = 0x0101010101010101, 0x8080808080808080

// At returns the bytes at i, of which there must be eight.
func At(text string, i int) Bytes {
	return Bytes(binary.LittleEndian.Uint64([]byte(text[i : i+Size])))
}

// Within returns the bytes from first to last, which must both be ASCII or both not.
func (b Bytes) Within(first, last byte) Set {
	// With their top bits off, the sums cannot carry from one byte to the next.
	low := b &^ tops
	inRange := (low + Bytes(0x80-first&0x7F)*ones) &^ (low + Bytes(0x7F-last&0x7F)*ones)
	return Set(inRange &^ (b ^ Bytes(first)*ones) & tops)
}

// Han returns the bytes that start the Chinese characters in common use.
func (b Bytes) Han() Set { return b.Within(0xE4, 0xE9) }

// Not returns the other bytes.
func (s Set) Not() Set { return s ^ tops }

// First returns the index of the first byte in the set, or [Size] if it is empty.
func (s Set) First() int { return bits.TrailingZeros64(uint64(s)) / 8 }

// Last returns the index of the last byte in the set, or -1 if it is empty.
func (s Set) Last() int { return bits.Len64(uint64(s))/8 - 1 }
