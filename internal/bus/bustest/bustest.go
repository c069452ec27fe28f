// Package bustest starts a real NATS server for a test.
package bustest

import (
	"crypto/rand"
	"testing"

	"github.com/interlock-guard/interlock/internal/bus"
)

// Start runs a server with all the streams until the test ends.
func Start(tb testing.TB, size bus.Sizing) *bus.Server {
	tb.Helper()
	server, err := bus.StartServer(bus.ServerOptions{Dir: tb.TempDir(), Password: rand.Text()})
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(server.Close)
	if err := Connect(tb, server).CreateStreams(tb.Context(), size); err != nil {
		tb.Fatal(err)
	}
	return server
}

// Connect opens a connection until the test ends.
func Connect(tb testing.TB, server *bus.Server) *bus.Bus {
	tb.Helper()
	b, err := bus.Connect(server.URL())
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(b.Close)
	return b
}

// New starts a server and connects to it.
func New(tb testing.TB) *bus.Bus {
	tb.Helper()
	return Connect(tb, Start(tb, bus.Sizing{}))
}
