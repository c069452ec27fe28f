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

// Other returns the bytes that are not c.
func (b Bytes) Other(c byte) Set {
	// With their top bits off, the sums cannot carry from one byte to the next.
	differ := b ^ Bytes(c)*ones
	return Set((differ&^tops + 0x7F*ones | differ) & tops)
}

// SkipASCII returns the index of the first byte from i on that is not ASCII, or the length of text.
func SkipASCII(text string, i int) int {
	for ; i+4*Size <= len(text); i += 4 * Size {
		if b := text[i : i+4*Size]; (At(b, 0)|At(b, Size)|At(b, 2*Size)|At(b, 3*Size))&tops != 0 {
			break
		}
	}
	for ; i+Size <= len(text); i += Size {
		if others := Set(At(text, i) & tops); others != 0 {
			return i + others.First()
		}
	}
	for i < len(text) && text[i] < 0x80 {
		i++
	}
	return i
}

// First returns the index of the first byte in the set, or [Size] if it is empty.
func (s Set) First() int { return bits.TrailingZeros64(uint64(s)) / 8 }
