package gateway

import (
	"github.com/interlock-guard/interlock/internal/chat"
)

// serveChat adds the chat proxy, whose errors have the form that its clients know.
func (g *gateway) serveChat() error {
	proxy, err := chat.New(g.Node, g.sender)
	if err != nil {
		return err
	}
	g.OnClose(proxy.Close)
	for pattern, serve := range map[string]handler{"POST /v1/chat/completions": proxy.Complete, "GET /v1/models": proxy.Models} {
		g.HTTP.Handle(pattern, g.door.guardWith(g.door.authenticate, chat.WriteError, serve))
	}
	return nil
}
