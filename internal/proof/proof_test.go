package proof

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func leaf(seq int64) []byte { return fmt.Appendf(nil, `{"n":%d}`, seq) }

// rfcRoot is the Merkle tree hash as section 2.1 of RFC 6962 defines it.
func rfcRoot(first, end int64) Hash {
	switch end - first {
	case 0:
		return sha256.Sum256(nil)
	case 1:
		return sha256.Sum256(append([]byte{0}, leaf(first)...))
	}
	k := int64(1)
	for 2*k < end-first {
		k *= 2
	}
	left, right := rfcRoot(first, first+k), rfcRoot(first+k, end)
	return sha256.Sum256(append(append([]byte{1}, left[:]...), right[:]...))
}

// grow returns the tree of each size up to n, and the hashes kept with each row.
func grow(n int64) (trees []Tree, rows map[int64][]byte) {
	var tree Tree
	trees, rows = []Tree{{}}, map[int64][]byte{}
	for seq := range n {
		rows[seq] = tree.Append(nil, LeafHash(leaf(seq)))
		trees = append(trees, tree.Clone())
	}
	return trees, rows
}

func TestRootsAreThoseOfTheRFC(t *testing.T) {
	trees, _ := grow(70)
	for size, tree := range trees {
		if tree.Root() != rfcRoot(0, int64(size)) {
			t.Fatalf("size %d", size)
		}
	}
}

func TestEveryKeptRecordIsProvedWhateverPrefixWasDropped(t *testing.T) {
	const n = 21
	trees, _ := grow(n)
	for dropped := range int64(n) {
		_, rows := grow(n)
		for seq := range dropped {
			delete(rows, seq)
		}
		stored := Stored{Dropped: trees[dropped], Rows: func([]int64) (map[int64][]byte, error) { return rows, nil }}
		for size := dropped + 1; size <= n; size++ {
			c := Checkpoint{Size: size, Root: trees[size].Root(), Retention: Retention{Dropped: trees[dropped]}}
			if tree, err := stored.Tree(c); err != nil || !reflect.DeepEqual(tree, trees[size]) {
				t.Fatalf("tree %d after dropping %d: %v", size, dropped, err)
			}
			for seq := range size + 1 {
				if _, err := stored.Prove(c, seq, leaf(seq)); (err == nil) != (dropped <= seq && seq < size) {
					t.Fatalf("record %d of %d after dropping %d: %v", seq, size, dropped, err)
				}
				if _, err := stored.Prove(c, seq, leaf(seq+1)); !errors.Is(err, ErrMismatch) {
					t.Fatalf("another leaf passed for record %d of %d: %v", seq, size, err)
				}
			}
		}
	}
}

func sample(t testing.TB) (Inclusion, Keys) {
	t.Helper()
	trees, rows := grow(11)
	signer, at := must(NewSigner(NewKey())), time.Date(2027, 1, 2, 3, 4, 5, 0, time.UTC)
	want := Checkpoint{
		Instance: "ab12", Tenant: "客户 a/b+c\ninterlock/", Size: 11, Root: trees[11].Root(), Number: 2, Time: at, Previous: Hash{1},
		Retention: Retention{Dropped: trees[5], DroppedBefore: at, Expired: [3]time.Time{at, at, {}}},
	}
	c := must(signer.Sign(want))
	if want.Note = c.Note; !reflect.DeepEqual(c, want) {
		t.Fatalf("read back %+v", c)
	}
	stored := Stored{Rows: func([]int64) (map[int64][]byte, error) { return rows, nil }}
	return must(stored.Prove(c, 6, leaf(6))), must(ParseKeys(signer.Public, signer.Public))
}

func TestAProofHoldsUntilAnyByteChanges(t *testing.T) {
	p, keys := sample(t)
	check := func(text []byte, keys Keys) error {
		read, err := ParseInclusion(text)
		if err != nil {
			return err
		}
		return read.Check(keys)
	}
	text := p.String()
	if err := check([]byte("\uFEFF"+strings.ReplaceAll(text, "\n", "\r\n")+"\r\n"), keys); err != nil {
		t.Fatal(err)
	}
	for _, other := range []Keys{{}, must(ParseKeys(must(NewSigner(NewKey())).Public))} {
		if err := check([]byte(text), other); !errors.Is(err, ErrUntrusted) {
			t.Errorf("under another key: %v", err)
		}
	}
	// The last digit of the signature's base64 has bits to spare.
	for i := range len(text) - len("A=\n") {
		changed := []byte(text)
		if changed[i] ^= 1; check(changed, keys) == nil {
			t.Errorf("byte %d can change: %s", i, changed)
		}
	}
}

func TestAFileOfCheckpointsIsReadAsPeopleSaveIt(t *testing.T) {
	p, _ := sample(t)
	file := "\uFEFF" + strings.ReplaceAll("\n"+p.Checkpoint.Note+"\n\n"+p.Checkpoint.Note+strings.TrimSpace(p.Checkpoint.Note), "\n", "\r\n")
	if all, err := ParseFile([]byte(file)); err != nil || len(all) != 3 || all[2].Note != p.Checkpoint.Note {
		t.Errorf("%d checkpoints, %v", len(all), err)
	}
	for _, bad := range []string{"", "hello", p.Checkpoint.Note + p.Checkpoint.Note[:90], strings.Replace(p.Checkpoint.Note, "\n11\n", "\n011\n", 1)} {
		if _, err := ParseFile([]byte(bad)); !errors.Is(err, ErrMalformed) {
			t.Errorf("%q: %v", bad, err)
		}
	}
}

func FuzzCheckpoint(f *testing.F) {
	p, keys := sample(f)
	f.Add(p.Checkpoint.Note)
	f.Add(p.String())
	f.Add(strings.Replace(p.Checkpoint.Note, "dropped 5", "dropped -9223372036854775807", 1))
	f.Fuzz(func(t *testing.T, text string) {
		all, _ := ParseFile([]byte(text))
		if c, err := Parse(text); err == nil {
			all = append(all, c)
		}
		if read, err := ParseInclusion([]byte(text)); err == nil {
			all = append(all, read.Checkpoint)
			if read.Check(keys) == nil && (read.Seq != p.Seq || string(read.Leaf) != string(p.Leaf)) {
				t.Errorf("a proof was forged: %s", text)
			}
		}
		for _, c := range all {
			if !strings.HasPrefix(c.Note, c.text()) || c.Dropped.Size < 0 {
				t.Errorf("misread as %+v", c)
			}
			if keys.Check(c) == nil && c.text() != p.Checkpoint.text() {
				t.Errorf("a checkpoint was forged: %s", text)
			}
			grown := c.Dropped.Clone() // as verification does
			grown.Append(nil, c.Root)
		}
	})
}
