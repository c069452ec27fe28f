package proof

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"math/bits"
	"net/url"
	"strconv"
	"strings"
	"time"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

// The ways in which a check fails.
var (
	ErrMalformed = errors.New("not a checkpoint")
	ErrUntrusted = errors.New("not signed by a trusted key")
	ErrMismatch  = errors.New("the proof does not hold")
)

const maxNoteBytes = 16 << 10

// Checkpoint is a statement of one tenant's tree, as a C2SP signed note:
//
//	interlock/INSTANCE/TENANT
//	SIZE
//	ROOT
//	number N
//	time TIME
//	previous HASH
//	dropped SIZE TIME PEAK...    only after records were dropped
//	expired LOW MEDIUM HIGH      only after content expired
//
//	— KEY SIGNATURE
type Checkpoint struct {
	Instance, Tenant string
	Size             int64
	Root             Hash
	// Number counts the tenant's checkpoints from 1.
	Number int64
	Time   time.Time
	// Previous is the [Checkpoint.Hash] of the one before; zero in the first.
	Previous Hash
	Retention

	// Note is the signed form, which [Parse] and [Signer.Sign] set.
	Note string
}

// Retention says what may be absent from the lake. Being part of a checkpoint,
// it cannot be claimed without the signing key.
type Retention struct {
	// Dropped is the prefix whose rows were deleted. All were older than DroppedBefore.
	Dropped       Tree
	DroppedBefore time.Time
	// Expired holds, for low, medium and high risk, the time before which
	// content was deleted.
	Expired [3]time.Time
}

// Equal reports whether both allow the same to be absent.
func (r Retention) Equal(other Retention) bool { return r.lines() == other.lines() }

// Hash is what the next checkpoint links to. It covers the signature.
func (c Checkpoint) Hash() Hash { return sha256.Sum256([]byte(c.Note)) }

func (c Checkpoint) text() string {
	tenant := strings.ReplaceAll(url.PathEscape(c.Tenant), "+", "%2B")
	return fmt.Sprintf("interlock/%s/%s\n%d\n%s\nnumber %d\ntime %s\nprevious %s\n%s",
		c.Instance, tenant, c.Size, c.Root, c.Number, stamp(c.Time), c.Previous, c.lines())
}

func (r Retention) lines() string {
	var b strings.Builder
	if r.Dropped.Size > 0 {
		fmt.Fprintf(&b, "dropped %d %s", r.Dropped.Size, stamp(r.DroppedBefore))
		for _, peak := range r.Dropped.Peaks {
			b.WriteString(" " + base64.StdEncoding.EncodeToString(peak[:]))
		}
		b.WriteString("\n")
	}
	if e := r.Expired; !e[0].IsZero() || !e[1].IsZero() || !e[2].IsZero() {
		fmt.Fprintf(&b, "expired %s %s %s\n", stamp(e[0]), stamp(e[1]), stamp(e[2]))
	}
	return b.String()
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// Parse reads a checkpoint without asking who signed it; [Keys.Check] does that.
func Parse(signed string) (Checkpoint, error) {
	if len(signed) > maxNoteBytes {
		return Checkpoint{}, ErrMalformed
	}
	_, err := note.Open([]byte(signed), nil)
	unverified, ok := errors.AsType[*note.UnverifiedNoteError](err)
	if !ok {
		return Checkpoint{}, ErrMalformed
	}
	c := parseText(unverified.Note.Text)
	// Writing it out again refuses every misread field and every second spelling.
	if c.text() != unverified.Note.Text || c.Size < 0 || c.Size > 1<<61 || c.Number < 1 ||
		c.Dropped.Size > c.Size || len(c.Dropped.Peaks) != bits.OnesCount64(uint64(c.Dropped.Size)) {
		return Checkpoint{}, ErrMalformed
	}
	c.Note = signed
	return c, nil
}

// parseText leaves at zero whatever it cannot read.
func parseText(text string) (c Checkpoint) {
	lines := strings.Split(text, "\n")
	origin := strings.Split(lines[0], "/")
	if len(lines) < 3 || len(origin) != 3 {
		return c
	}
	number := func(s string) int64 { n, _ := strconv.ParseInt(s, 10, 64); return n }
	hash := func(s string) Hash { h, _ := tlog.ParseHash(s); return h }
	moment := func(s string) time.Time { t, _ := time.Parse(time.RFC3339, s); return t }

	c.Instance, c.Size, c.Root = origin[1], number(lines[1]), hash(lines[2])
	c.Tenant, _ = url.PathUnescape(origin[2])
	for _, line := range lines[3:] {
		switch f := strings.Split(line, " "); {
		case len(f) < 2:
		case f[0] == "number":
			c.Number = number(f[1])
		case f[0] == "time":
			c.Time = moment(f[1])
		case f[0] == "previous":
			c.Previous = hash(f[1])
		case f[0] == "expired" && len(f) == 4:
			c.Expired = [3]time.Time{moment(f[1]), moment(f[2]), moment(f[3])}
		case f[0] == "dropped" && len(f) > 3:
			c.Dropped.Size, c.DroppedBefore = number(f[1]), moment(f[2])
			for _, peak := range f[3:] {
				c.Dropped.Peaks = append(c.Dropped.Peaks, hash(peak))
			}
		}
	}
	return c
}

// ParseFile reads checkpoints that follow each other in a file.
func ParseFile(file []byte) ([]Checkpoint, error) {
	var checkpoints []Checkpoint
	for _, part := range strings.Split("\n"+tidy(file), "\ninterlock/")[1:] {
		c, err := Parse("interlock/" + strings.TrimSpace(part) + "\n")
		if err != nil {
			return nil, fmt.Errorf("entry %d is %w", len(checkpoints)+1, err)
		}
		checkpoints = append(checkpoints, c)
	}
	if len(checkpoints) == 0 {
		return nil, ErrMalformed
	}
	return checkpoints, nil
}

// tidy undoes what editors and mail programs do to a text file.
func tidy(file []byte) string {
	text := strings.TrimPrefix(string(file), "\uFEFF")
	return strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")) + "\n"
}
