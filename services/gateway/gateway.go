// Package gateway is the door: it finds out who is calling and whether the
// request is well formed, and carries it over the bus. It decides nothing else.
package gateway

import (
	"context"
	"net/http"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/node"
	"github.com/interlock-guard/interlock/internal/pipeline"
)

type gateway struct {
	*node.Node
	sender *pipeline.Sender
	door   *door
}

// Start adds the API to the node's HTTP server.
func Start(_ context.Context, n *node.Node) error {
	sender, err := pipeline.NewSender(n)
	if err != nil {
		return err
	}
	g := &gateway{Node: n, sender: sender, door: newDoor(n)}
	n.HTTP.Handle("POST /v1/events", g.door.guard(g.event))
	g.serveMCP()
	if err := g.serveChat(); err != nil {
		return err
	}
	for _, spec := range api.Specs() {
		n.HTTP.Handle(spec.Pattern, g.door.guard(g.forward(spec)))
	}
	n.HTTP.HandleFunc("/v1/", func(w http.ResponseWriter, _ *http.Request) {
		api.WriteProblem(w, api.Errorf(http.StatusNotFound, "there is no route with this method and path; events go to POST /v1/events"))
	})
	return g.serveNATS()
}
