package history

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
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
	tenant, err := c.OneTenant()
	if err != nil {
		return api.History{}, err
	}
	if q.Limit < 0 || q.Limit > maxPage {
		return api.History{}, api.Errorf(http.StatusBadRequest, "limit must be from 1 to %d", maxPage)
	}
	from, err := parsePlace(q.After)
	if err != nil {
		return api.History{}, err
	}
	page, err := t.read(ctx, c, q, from)
	for errors.Is(err, errTrimmed) {
		page, err = t.read(ctx, c, q, from)
	}
	if err != nil {
		return page, err
	}
	reading := record.New(tenant, record.TypeContentRead, time.Now())
	reading.Actor, reading.KeyID, reading.Target, reading.Note = c.Name, c.KeyID, q.Session, "history"
	return page, noteReading(ctx, t.Journal, c, len(page.Turns), reading)
}

func (t turns) read(ctx context.Context, c api.Caller, q api.HistoryQuery, from place) (page api.History, err error) {
	// The pieces of a stream join the turn of its first.
	streams, texts, size := map[string]int{}, map[int][]byte{}, 0
	err = t.walk(ctx, c, q.Session, from, func(k kept) error {
		if !isTurn(&k.Meta) {
			return nil
		}
		turn, err := t.turn(ctx, k.Sealed)
		if errors.Is(err, vault.ErrErased) {
			page.Gone++
			return nil
		} else if err != nil {
			return err
		}
		if first, ok := streams[turn.Stream]; ok && size <= maxPageBytes {
			texts[first], size = append(texts[first], turn.Text...), size+len(k.Content)
			page.Turns[first].Incomplete = turn.Incomplete
			return nil
		}
		if len(page.Turns) == cmp.Or(q.Limit, maxPage) || size > maxPageBytes {
			page.Next = place{k.Meta.ID, k.seq}.String()
			return errPageFull
		}
		if turn.Stream != "" {
			streams[turn.Stream], texts[len(page.Turns)] = len(page.Turns), []byte(turn.Text)
		}
		page.Turns, size = append(page.Turns, turn), size+len(k.Content)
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

// isTurn reports whether a record is that of a turn that passed.
func isTurn(meta *record.Meta) bool {
	switch meta.Type {
	case events.TypeMessage, events.TypeToolCall, events.TypeToolResult, events.TypeOutput:
		return meta.Decision == events.Allow
	}
	return false
}

// turn opens a record. Content that has expired fails like that which was erased.
func (t turns) turn(ctx context.Context, r api.Sealed) (api.Turn, error) {
	meta := &r.Meta
	opener, err := t.Vault.Opener(ctx, meta.UserRef)
	if err != nil {
		return api.Turn{}, err
	}
	content, err := vault.OpenJSON[record.Content](opener, meta.ID, r.Content)
	turn := api.Turn{
		Record: meta.ID, Time: meta.Time, Type: meta.Type, TurnID: meta.TurnID, Tool: meta.Tool, ActionID: meta.ActionID,
		Text: content.Text, Arguments: content.Arguments, Result: content.Result,
	}
	if piece := meta.Stream; piece != nil {
		turn.Stream, turn.Incomplete = piece.ID, !piece.Last
	}
	return turn, err
}
