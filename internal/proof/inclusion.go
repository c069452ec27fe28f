package proof

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/tlog"
)

const inclusionHeader = "c2sp.org/tlog-proof@v1"

var errNotAProof = errors.New("not a proof that \"interlock prove\" wrote")

// Inclusion proves that a record is in a signed tree. Its text is a C2SP
// tlog-proof whose extra data is the leaf.
type Inclusion struct {
	Leaf       []byte
	Seq        int64
	Path       []Hash
	Checkpoint Checkpoint
}

// Prove builds the proof of a leaf, and fails unless it holds.
func (s Stored) Prove(c Checkpoint, seq int64, leaf []byte) (Inclusion, error) {
	if seq < c.Dropped.Size || seq >= c.Size {
		return Inclusion{}, fmt.Errorf("%w: the checkpoint does not cover record %d", ErrMismatch, seq)
	}
	path, err := tlog.ProveRecord(c.Size, seq, s)
	if err != nil {
		return Inclusion{}, err
	}
	p := Inclusion{Leaf: leaf, Seq: seq, Path: path, Checkpoint: c}
	return p, p.holds()
}

// Check reports why the proof does not hold under the keys.
func (p Inclusion) Check(keys Keys) error {
	if err := keys.Check(p.Checkpoint); err != nil {
		return fmt.Errorf("its checkpoint is %w", err)
	}
	return p.holds()
}

func (p Inclusion) holds() error {
	if tlog.CheckRecord(p.Path, p.Checkpoint.Size, p.Checkpoint.Root, p.Seq, LeafHash(p.Leaf)) != nil {
		return fmt.Errorf("%w: the record is not number %d of the signed tree", ErrMismatch, p.Seq)
	}
	return nil
}

func (p Inclusion) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s\nextra %s\nindex %d\n", inclusionHeader, base64.StdEncoding.EncodeToString(p.Leaf), p.Seq)
	for _, hash := range p.Path {
		fmt.Fprintln(&b, hash)
	}
	return b.String() + "\n" + p.Checkpoint.Note
}

// ParseInclusion reads the text of a proof, without checking it.
func ParseInclusion(file []byte) (p Inclusion, err error) {
	text := tidy(file)
	head, signed, _ := strings.Cut(text, "\n\n")
	lines := strings.Split(head, "\n")
	if p.Checkpoint, err = Parse(signed); err != nil || len(lines) < 3 {
		return Inclusion{}, errNotAProof
	}
	p.Leaf, _ = base64.StdEncoding.DecodeString(strings.TrimPrefix(lines[1], "extra "))
	p.Seq, _ = strconv.ParseInt(strings.TrimPrefix(lines[2], "index "), 10, 64)
	for _, line := range lines[3:] {
		hash, _ := tlog.ParseHash(line)
		p.Path = append(p.Path, hash)
	}
	if p.String() != text { // as in Parse
		return Inclusion{}, errNotAProof
	}
	return p, nil
}
