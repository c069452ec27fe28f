package history

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/session"
)

var (
	errFound   = errors.New("found")
	errTrimmed = errors.New("LOG was trimmed during the reading")
)

// place is where a record of a session is. The zero value is the session's start.
type place struct {
	id string
	// seq is its sequence on LOG, if it was read there.
	seq uint64
}

func (p place) String() string { return fmt.Sprintf("%s.%d", p.id, p.seq) }

func parsePlace(cursor string) (p place, err error) {
	id, seq, _ := strings.Cut(cursor, ".")
	p.id = id
	if p.seq, _ = strconv.ParseUint(seq, 10, 64); cursor != "" && (p.String() != cursor || len(id) != 36) {
		return p, api.Errorf(http.StatusBadRequest, "after must be the next of the page before")
	}
	return p, nil
}

// kept is a record and where it was read.
type kept struct {
	api.Sealed
	seq uint64
}

// walk visits a session's records from a place on, each once: in the lake those
// that LOG no longer has, and then on LOG. It ends with errTrimmed if it may have missed one.
func (t turns) walk(ctx context.Context, c api.Caller, sessionID string, from place, visit func(kept) error) error {
	home := bus.HomeOf(c.Tenant)
	subject := home.Session(t.Vault.Root.Tenant(c.Tenant).Session(sessionID))
	scan := func(first uint64, visit func(kept, []byte) error) error {
		return t.Bus.Scan(ctx, home.Stream(), subject, max(first, 1)-1, func(stored bus.Stored) error {
			if record.IsSnapshot(stored.Data) {
				return nil
			}
			r, err := record.Decode(stored.Data)
			if err != nil {
				return err
			}
			meta, err := r.Meta()
			if err != nil {
				return err
			}
			return visit(kept{api.Sealed{Meta: meta, Content: r.Sealed}, stored.Seq}, stored.Data)
		})
	}

	// A session that ever was has at least its marker.
	if last, err := t.Bus.Last(ctx, home.Stream(), subject); err != nil || last.Seq == 0 {
		return err
	}
	var head place
	var opens bool
	err := scan(from.seq, func(k kept, message []byte) error {
		change, err := record.DecodeChange[session.Change](message)
		if err != nil {
			return err
		}
		head, opens = place{k.Meta.ID, k.seq}, change.Owner != nil
		return errFound
	})
	if err != nil && !errors.Is(err, errFound) {
		return err
	}
	if onLog := opens && from.id == "" || head.id != "" && head.id == from.id; !onLog {
		if err := t.walkLake(ctx, c, sessionID, from.id, head.id, visit); err != nil || head.id == "" {
			return err
		}
	}
	err = scan(head.seq, func(k kept, _ []byte) error { return visit(k) })
	// Only a prefix is ever trimmed: while the head is there, all after it is.
	if still, readErr := t.Bus.Next(ctx, home.Stream(), subject, head.seq-1); readErr != nil {
		return readErr
	} else if still.Seq != head.seq {
		return errTrimmed
	}
	return err
}

// walkLake visits the records from one id on, and before another. Either may be empty.
func (t turns) walkLake(ctx context.Context, c api.Caller, sessionID, from, before string, visit func(kept) error) error {
	for ask := (api.ArchiveQuery{Session: sessionID, From: from}); ; {
		page, err := api.ReadArchive.Request(ctx, t.Bus.Conn, c, ask)
		if err != nil {
			return err
		}
		for _, r := range page.Records {
			if r.Meta.ID == before {
				return nil
			}
			if err := visit(kept{Sealed: r}); err != nil {
				return err
			}
		}
		if ask.From, ask.After = "", page.Next; page.Next == "" {
			return nil
		}
	}
}
