package history

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/node"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/vault"
)

const (
	maxPage      = 1000
	maxPageBytes = 16 << 20
)

var errPageFull = errors.New("the page is full")

type turns struct{ *node.Node }

func (t turns) page(ctx context.Context, c api.Caller, q api.HistoryQuery) (api.History, error) {
	var page api.History
	tenant, err := c.OneTenant()
	if err != nil {
		return page, err
	}
	if q.Limit < 0 || q.Limit > maxPage {
		return page, api.Errorf(http.StatusBadRequest, "limit must be from 1 to %d", maxPage)
	}
	home, size := bus.HomeOf(tenant), 0
	subject := home.Session(t.Vault.Root.Tenant(tenant).Session(q.Session))
	// The pieces of a stream join the turn of its first.
	streams, texts := map[string]int{}, map[int][]byte{}
	err = t.Bus.Scan(ctx, home.Stream(), subject, q.After, func(stored bus.Stored) error {
		turn, err := t.turn(ctx, stored.Data)
		if turn == nil {
			return err
		}
		if first, ok := streams[turn.Stream]; ok && size <= maxPageBytes {
			texts[first], size = append(texts[first], turn.Text...), size+len(stored.Data)
			page.Turns[first].Incomplete = turn.Incomplete
			return nil
		}
		if len(page.Turns) == cmp.Or(q.Limit, maxPage) || size > maxPageBytes {
			page.Next = stored.Seq - 1
			return errPageFull
		}
		if turn.Stream != "" {
			streams[turn.Stream], texts[len(page.Turns)] = len(page.Turns), []byte(turn.Text)
		}
		page.Turns, size = append(page.Turns, *turn), size+len(stored.Data)
		return nil
	})
	if errors.Is(err, errPageFull) {
		err = nil
	}
	for first, text := range texts {
		page.Turns[first].Text = string(text)
	}
	return page, err
}

// turn reads a record; nil if it is no turn that passed, or was erased.
func (t turns) turn(ctx context.Context, message []byte) (*api.Turn, error) {
	r, err := record.Decode(message)
	if err != nil {
		return nil, err
	}
	meta, err := r.Meta()
	if err != nil || meta.Decision != events.Allow {
		return nil, err
	}
	switch meta.Type {
	case events.TypeMessage, events.TypeToolCall, events.TypeToolResult, events.TypeOutput:
	default:
		return nil, nil
	}
	opener, err := t.Vault.Opener(ctx, meta.UserRef)
	if err != nil {
		return nil, err
	}
	content, err := vault.OpenJSON[record.Content](opener, meta.ID, r.Sealed)
	if errors.Is(err, vault.ErrErased) {
		return nil, nil
	}
	turn := &api.Turn{
		Record: meta.ID, Time: meta.Time, Type: meta.Type, TurnID: meta.TurnID, Tool: meta.Tool, ActionID: meta.ActionID,
		Text: content.Text, Arguments: content.Arguments, Result: content.Result,
	}
	if piece := meta.Stream; piece != nil {
		turn.Stream, turn.Incomplete = piece.ID, !piece.Last
	}
	return turn, err
}
