package journal

import (
	"context"
	"errors"

	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/provenance"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/session"
)

var errEnough = errors.New("the scan has gone far enough")

// Heritage gives what handOn makes of a parent session. Of its provenance, a child
// that has taken it up to a sequence gets only what was added since.
func (j *Journal) Heritage(ctx context.Context, home bus.Home, token string, taken uint64, handOn func(*session.State) *session.Change) (*session.Change, error) {
	t := &Txn{ctx: ctx, journal: j, home: home, refresh: true}
	parent, err := t.Session(token)
	if err != nil {
		t.release()
		return nil, err
	}
	heritage := handOn(parent)
	heritage.Taken = t.fold.seq
	t.release()
	if taken == 0 {
		return heritage, nil
	}
	return heritage, j.narrow(ctx, home.Stream(), t.subject, taken, heritage)
}

// narrow puts what the records after taken have added in place of the whole
// provenance, if they are all there and that is less.
func (j *Journal) narrow(ctx context.Context, stream, subject string, taken uint64, heritage *session.Change) error {
	var added provenance.Delta
	var reached uint64
	err := j.bus.Scan(ctx, stream, subject, taken-1, func(stored bus.Stored) error {
		if stored.Seq > taken {
			change, err := record.DecodeChange[session.Change](stored.Data)
			if err != nil {
				return err
			}
			added = append(added, change.Provenance...)
			if reached == 0 || change.Snapshot != nil || len(added) > len(heritage.Provenance) {
				return errEnough
			}
		}
		if reached = stored.Seq; reached >= heritage.Taken {
			return errEnough
		}
		return nil
	})
	if !errors.Is(err, errEnough) {
		return err
	}
	if reached == heritage.Taken {
		heritage.Provenance = added
	}
	return nil
}
