package proof

import (
	"fmt"
	"math/bits"

	"golang.org/x/mod/sumdb/tlog"
)

// Stored reads a tree's hashes from where [Tree.Append] had them kept. What it
// returns is unproved until it is checked against a root.
type Stored struct {
	// Dropped is the prefix whose rows are gone.
	Dropped Tree
	// Rows returns the hashes that are kept with each of the rows.
	Rows func(seqs []int64) (map[int64][]byte, error)
}

// ReadHashes implements [tlog.HashReader].
func (s Stored) ReadHashes(indexes []int64) ([]Hash, error) {
	seqs, levels := make([]int64, len(indexes)), make([]int, len(indexes))
	for i, index := range indexes {
		level, n := tlog.SplitStoredHashIndex(index)
		seqs[i], levels[i] = (n+1)<<level-1, level
	}
	rows, err := s.Rows(seqs)
	if err != nil {
		return nil, err
	}
	peaks := map[int64]Hash{}
	for i, index := range peakIndexes(s.Dropped.Size) {
		peaks[index] = s.Dropped.Peaks[i]
	}
	hashes := make([]Hash, len(indexes))
	for i, index := range indexes {
		row, at := rows[seqs[i]], levels[i]*tlog.HashSize
		if peak, ok := peaks[index]; ok {
			hashes[i] = peak
		} else if len(row) >= at+tlog.HashSize {
			hashes[i] = Hash(row[at:])
		} else {
			return nil, fmt.Errorf("%w: the hashes of record %d are missing", ErrMismatch, seqs[i])
		}
	}
	return hashes, nil
}

// Tree rebuilds the tree that a checkpoint signs.
func (s Stored) Tree(c Checkpoint) (Tree, error) {
	peaks, err := s.ReadHashes(peakIndexes(c.Size))
	tree := Tree{Size: c.Size, Peaks: peaks}
	if err == nil && tree.Root() != c.Root {
		err = fmt.Errorf("%w: the stored hashes do not give the root of checkpoint %d", ErrMismatch, c.Number)
	}
	return tree, err
}

func peakIndexes(size int64) []int64 {
	var indexes []int64
	for level := bits.Len64(uint64(size)) - 1; level >= 0; level-- {
		if n := size >> level; n&1 == 1 {
			indexes = append(indexes, tlog.StoredHashIndex(level, n-1))
		}
	}
	return indexes
}
