package kill

import (
	"maps"
	"strconv"
	"testing"
	"time"
)

func TestEndedSwitchesDoNotPileUp(t *testing.T) {
	start, board := time.Now(), Board{}
	at := func(minutes int) time.Time { return start.Add(time.Duration(minutes) * time.Minute) }
	pay := Mark{Scope: Tool, Target: "pay"}
	board.Set(Switch{ID: "standing", Tenant: "other", Mark: pay, CreatedAt: start})
	for i := range 100 {
		id := strconv.Itoa(i)
		board.Set(Switch{ID: id, Tenant: "shop", Mark: pay, CreatedAt: at(2 * i), ExpiresAt: at(2*i + 1)})
		board.Set(Switch{ID: "s" + id, Tenant: "shop", Mark: Mark{Scope: Session, Target: id}, CreatedAt: at(2 * i), ExpiresAt: at(2*i + 1)})
	}
	if len(board[pay]) != 2 {
		t.Errorf("%d switches are kept on one tool", len(board[pay]))
	}
	if !board.FlippedSince("shop", []Mark{pay}, start) || board.FlippedSince("shop", []Mark{pay}, at(200)) {
		t.Error("an ended switch must void the approvals from before its end, and no later one")
	}
	inUse := maps.Clone(board)
	if board.DropEnded(at(200)); len(board) != 1 || len(board.Active(at(200))) != 1 || len(board[pay]) != 1 {
		t.Errorf("left: %v", board)
	}
	if inUse[pay][1].ID != "99" {
		t.Error("a board in use was changed")
	}
}
