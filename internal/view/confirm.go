package view

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/kill"
)

const (
	confirmSubject = "view.confirm"
	// askAgain reaches a replica that joined, or found its link again, after the first call.
	askAgain = Lease / 4
)

// replica is a process on the roster.
type replica struct {
	ID string `json:"id"`
	// Names has one for each service that it runs: toolgate@host:pid.
	Names []string `json:"names"`
	// Matched is its share of a switch's count, in a confirmation.
	Matched int `json:"matched,omitzero"`
}

func newReplica(services []string) replica {
	host, _ := os.Hostname() // only a label
	r := replica{ID: rand.Text()}
	for _, service := range services {
		r.Names = append(r.Names, fmt.Sprintf("%s@%s:%d", service, host, os.Getpid()))
	}
	return r
}

type confirmRequest struct {
	Seq    uint64    `json:"seq"`
	Tenant string    `json:"tenant"`
	Mark   kill.Mark `json:"mark"`
}

// announce is a heartbeat.
func (r replica) announce(ctx context.Context, b *bus.Bus) error {
	data, err := json.Marshal(r)
	if err == nil {
		_, err = b.Append(ctx, &nats.Msg{Subject: "replicas." + r.ID, Data: data})
	}
	return err
}

// leave takes the process off the roster, so that no act waits for it. If that
// fails, it is reported as missing for a minute.
func (v *View) leave() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if err := errors.Join(replica{ID: v.replica.ID}.announce(ctx, v.bus), v.asked.Unsubscribe()); err != nil {
		slog.Debug("could not leave the roster", "error", err)
	}
}

func (v *View) answerConfirm(msg *nats.Msg) {
	var request confirmRequest
	if json.Unmarshal(msg.Data, &request) != nil {
		return
	}
	if _, err := v.Current(context.Background(), request.Seq); err != nil {
		return // silence reports this replica as missing
	}
	answer, _ := json.Marshal(replica{ID: v.replica.ID, Matched: v.Tally.Count(request.Tenant, request.Mark, time.Now())})
	_ = msg.Respond(answer) // likewise
}

// Confirm returns once no replica can act on a state older than seq: each has
// either said that it has the act, or lost its lease. It also counts the recent
// steps of the tenant that have the mark.
func (v *View) Confirm(ctx context.Context, seq uint64, tenant string, mark kill.Mark) (c api.Confirmation, matched int, err error) {
	leasesEnd := time.Now().Add(Lease)
	request, err := json.Marshal(confirmRequest{Seq: seq, Tenant: tenant, Mark: mark})
	if err != nil {
		return c, 0, err
	}
	answers, err := v.bus.Conn.SubscribeSync(v.bus.Conn.NewInbox())
	if err != nil {
		return c, 0, err
	}
	defer func() { _ = answers.Unsubscribe() }()
	ask := func() error { return v.bus.Conn.PublishRequest(confirmSubject, answers.Subject, request) }
	// The replicas catch up while the roster is read.
	if err := ask(); err != nil {
		return c, 0, err
	}
	waiting, err := v.roster(ctx)
	if err != nil {
		return c, 0, err
	}
	for len(waiting) > 0 {
		msg, err := answers.NextMsg(min(askAgain, max(time.Until(leasesEnd), time.Nanosecond)))
		if errors.Is(err, nats.ErrTimeout) {
			if !time.Now().Before(leasesEnd) {
				break
			}
			err = errors.Join(ctx.Err(), ask())
		}
		if err != nil {
			return c, 0, err
		}
		var r replica
		if msg != nil && json.Unmarshal(msg.Data, &r) == nil && waiting[r.ID] != nil {
			c.Confirmed, matched = append(c.Confirmed, waiting[r.ID]...), matched+r.Matched
			delete(waiting, r.ID)
		}
	}
	for _, names := range waiting {
		c.Missing = append(c.Missing, names...)
	}
	slices.Sort(c.Confirmed)
	slices.Sort(c.Missing)
	return c, matched, nil
}

// roster returns the names of each replica that was heard in the last minute.
func (v *View) roster(ctx context.Context) (map[string][]string, error) {
	roster := map[string][]string{}
	err := v.bus.Scan(ctx, bus.Replicas, "replicas.>", 0, func(stored bus.Stored) error {
		var r replica
		if err := json.Unmarshal(stored.Data, &r); err != nil {
			return err
		}
		if roster[r.ID] = r.Names; len(r.Names) == 0 {
			delete(roster, r.ID)
		}
		return nil
	})
	return roster, err
}
