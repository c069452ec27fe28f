package chat

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/interlock-guard/interlock/internal/bus"
)

// A client that names no session is followed by signposts: entries on LOG from
// the digest of something that its next request will hold, to the session.

const (
	// lookBack is how many of the last replies, and of the last calls, are looked up.
	lookBack = 3
	// A call's id of this length is random enough to belong to one conversation.
	distinctID = 16
)

// thread is how an exchange stands to its session.
type thread struct {
	named, isNew bool
	// resent means that the request was found by its own signpost.
	resent bool
	saved  bool
}

type signpost struct {
	digest string
	// distinct means that no other person's conversation can lead to it.
	distinct bool
}

func (x *exchange) home() bus.Home { return bus.HomeOf(x.caller.Tenant) }

func (x *exchange) subjectOf(digest string) string {
	return x.home().Entry("thread." + x.key.Digest("thread", x.caller.KeyID, digest))
}

// join finds the request's session, or starts one.
func (x *exchange) join() (err error) {
	if x.thread.named = x.at.SessionID != ""; x.thread.named {
		return x.open(x.at.SessionID)
	}
	for _, post := range x.signposts() {
		stored, err := x.node.Bus.Last(x.ctx, x.home().Stream(), x.subjectOf(post.digest))
		if err != nil {
			return err
		}
		if len(stored.Data) == 0 {
			continue
		}
		if err := x.open(string(stored.Data)); err != nil {
			return err
		}
		x.thread.resent = post.digest == x.digest()
		if post.distinct || !x.anonymous {
			return nil
		}
		if claimed, err := x.claim(); claimed || err != nil {
			return err
		}
	}
	x.thread = thread{isNew: true}
	return x.open("chat_" + strings.ToLower(rand.Text()))
}

func (x *exchange) open(session string) (err error) {
	x.at.SessionID = session
	x.memory, err = x.memories.open(x.ctx, x.home(), x.key.Session(session), x.thread.isNew)
	return err
}

// signposts lists where to look, the surest first.
func (x *exchange) signposts() []signpost {
	var calls, replies []signpost
	for _, m := range slices.Backward(x.messages) {
		if m.role == roleAssistant && len(replies) < lookBack {
			replies = append(replies, signpost{digest: m.chain})
		}
		for _, c := range m.calls {
			if len(c.id) >= distinctID && len(calls) < lookBack {
				calls = append(calls, signpost{digest: c.mark, distinct: true})
			}
		}
	}
	posts := slices.Concat(calls, replies, []signpost{{digest: x.digest()}})
	// Within a turn the limits must hold whatever was edited. Otherwise the same
	// first words say too little: they may be an example that every prompt has.
	if !x.anonymous && x.messages[len(x.messages)-1].role == roleTool {
		posts = append(posts, signpost{digest: x.opening()})
	}
	return posts
}

// opening stands for the first words of the conversation.
func (x *exchange) opening() string {
	return x.messages[max(0, slices.IndexFunc(x.messages, func(m *message) bool { return m.role != roleSystem }))].mark
}

// claim lets a request go on in a session only if it goes on from the session's
// last request. Two people whose conversations are alike so far must not share one.
func (x *exchange) claim() (bool, error) {
	_, last, seq := x.memory.latest()
	if !slices.ContainsFunc(x.messages, func(m *message) bool { return m.chain == last }) {
		return false, nil
	}
	err := x.memory.addAfter(x.ctx, note{Request: x.digest()}, seq)
	if errors.Is(err, bus.ErrConflict) {
		return false, nil
	}
	return err == nil, err
}

// save stores what was learned, once, before the client can send its next request.
// replies are the choices, if the exchange came that far.
func (x *exchange) save(replies []*choice) {
	if x.thread.saved {
		return
	}
	x.thread.saved, x.learned.Request = true, x.digest()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(x.ctx), bus.StepTimeout)
	defer cancel()
	var err error
	if len(x.learned.Heard) > 0 || !x.thread.named {
		err = x.memory.add(ctx, x.learned)
	}
	if !x.thread.named {
		for digest, session := range x.newSignposts(replies) {
			_, postErr := x.node.Bus.Append(ctx, &nats.Msg{Subject: x.subjectOf(digest), Data: []byte(session)})
			err = errors.Join(err, postErr)
		}
	}
	if err != nil {
		slog.Warn("a chat exchange was not remembered, and will count as unseen history", "error", err)
	}
}

// newSignposts gives the session for each digest; none takes a signpost down.
func (x *exchange) newSignposts(replies []*choice) map[string]string {
	session, posts := x.at.SessionID, map[string]string{}
	// A session's first request, sent again, is a new conversation, unless it got
	// no answer or waits for an approval.
	if replies == nil || slices.ContainsFunc(replies, func(c *choice) bool { return c.held }) {
		posts[x.digest()] = session
	} else if x.thread.resent {
		posts[x.digest()] = ""
	}
	if x.thread.isNew && !x.anonymous {
		posts[x.opening()] = session
	}
	for _, c := range replies {
		c.given.link(x.digest())
		posts[c.given.chain] = session
		for _, call := range c.given.calls {
			if len(call.id) >= distinctID {
				posts[call.mark] = session
			}
		}
	}
	return posts
}
