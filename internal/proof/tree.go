// Package proof is the arithmetic and the formats of the audit log: RFC 6962
// Merkle trees, C2SP checkpoints and inclusion proofs. It does no I/O.
package proof

import (
	"crypto/sha256"
	"encoding/binary"
	"math/bits"
	"slices"

	"golang.org/x/mod/sumdb/tlog"
)

// Hash is that of a leaf, a subtree or a checkpoint.
type Hash = tlog.Hash

// LeafHash is the hash of a record's metadata.
func LeafHash(leaf []byte) Hash { return tlog.RecordHash(leaf) }

// Tree is as much of a Merkle tree as it takes to grow it. The zero value is
// the empty tree.
type Tree struct {
	Size int64 `json:"size"`
	// Peaks are the roots of its perfect subtrees, largest first.
	Peaks []Hash `json:"peaks"`
}

// Append adds a leaf. It appends to stored the hashes that are kept with that
// leaf's row: its own, and those of the subtrees that it completes, lowest first.
func (t *Tree) Append(stored []byte, leaf Hash) []byte {
	top := leaf
	stored = append(stored, top[:]...)
	for range bits.TrailingZeros64(^uint64(t.Size)) {
		last := len(t.Peaks) - 1
		top, t.Peaks = tlog.NodeHash(t.Peaks[last], top), t.Peaks[:last]
		stored = append(stored, top[:]...)
	}
	t.Peaks = append(t.Peaks, top)
	t.Size++
	return stored
}

// Root is the hash of the whole tree.
func (t Tree) Root() Hash {
	if len(t.Peaks) == 0 {
		return sha256.Sum256(nil)
	}
	root := t.Peaks[len(t.Peaks)-1]
	for _, peak := range slices.Backward(t.Peaks[:len(t.Peaks)-1]) {
		root = tlog.NodeHash(peak, root)
	}
	return root
}

// Clone returns a tree that grows apart from t.
func (t Tree) Clone() Tree { return Tree{Size: t.Size, Peaks: slices.Clone(t.Peaks)} }

// Marker is one tenant's secret for marking rows. A root says that a tree was
// changed; a mark says which row, however well the hashes around it were forged,
// and vouches for a row that no checkpoint covers.
type Marker [32]byte

// Mark is a message authentication code of a row. Its input has a fixed length,
// so a hash with the key in front is enough.
func (m *Marker) Mark(batch uint64, seq int64, leaf Hash) uint64 {
	var in [len(m) + len(leaf) + 16]byte
	b := append(append(in[:0], m[:]...), leaf[:]...)
	sum := sha256.Sum256(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(b, batch), uint64(seq)))
	return binary.BigEndian.Uint64(sum[:])
}
