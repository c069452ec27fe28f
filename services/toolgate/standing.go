package toolgate

import (
	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/session"
)

// A standing session's caller has no action ids: its edge makes one up for each
// call, as the chat proxy does. So the session remembers which action a held call belongs to.

// rejoin gives a call that was held the id of its action.
func (c *call) rejoin() {
	if held := c.Session.Standing.Held[c.fingerprint]; c.Now.Before(held.Until) {
		c.id, c.rejoined = held.ActionID, true
	}
}

// isFreshRead reports whether the call only reads, under a random id that its
// edge has just made. The ledger cannot know that id, and need not be asked.
func (c *call) isFreshRead() bool {
	return c.Event.Edge.Standing && !c.rejoined && c.First == nil && !c.tool.Effect.Writes() && c.tool.Run == nil
}

// remember ties the call to its action while that waits or stands rejected. Once
// it is released, the same call is a new action.
func (c *call) remember() {
	if edge := c.Event.Edge; !edge.Standing && edge.Chat == nil {
		return
	}
	if c.Verdict.Action != nil {
		c.Verdict.Action.ID = c.id
	}
	var held session.Held
	if a := c.entry.Approval; a.Open() || c.RefusedFor(events.CodeApprovalRejected) {
		held = session.Held{ActionID: c.id, Until: a.ExpiresAt}
	} else if c.Refused() && !c.RefusedFor(events.CodeApprovalVoid, events.CodeApprovalExpired) {
		return
	}
	if was := c.Session.Standing.Held[c.fingerprint]; held.ActionID != was.ActionID || !held.Until.Equal(was.Until) {
		c.Change.Held = map[string]session.Held{c.fingerprint: held}
	}
}

// restores reports whether pseudonyms in the arguments get their values back. A
// relay would hand the values to whoever holds its key, so it gets them only
// while they can have come from nowhere but itself.
func (c *call) restores() bool { return !c.Event.Edge.Relayed || !c.Session.Standing.Direct }
