// Package egresstest is a network on which nothing can be reached but the
// loopback servers that a test has put there.
package egresstest

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"sync"

	"github.com/interlock-guard/interlock/internal/egress"
)

// Public is an address that the rules take for public. It is never dialled.
const Public = "93.184.215.14"

// Net is a stub resolver and a stub dialer. Its zero value knows no name.
type Net struct {
	mu      sync.Mutex
	names   map[string][]netip.Addr
	servers map[string]string
	dialled []string
}

// Name makes a host resolve to addresses.
func (n *Net) Name(host string, addresses ...string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.names == nil {
		n.names = map[string][]netip.Addr{}
	}
	n.names[host] = nil
	for _, a := range addresses {
		n.names[host] = append(n.names[host], netip.MustParseAddr(a))
	}
}

// Route leads connections for a host and port to a test's listener.
func (n *Net) Route(address string, to net.Listener) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.servers == nil {
		n.servers = map[string]string{}
	}
	n.servers[address] = to.Addr().String()
}

// Dialled lists the addresses that were asked for, reached or not.
func (n *Net) Dialled() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.dialled)
}

// Network is for [egress.NewPool].
func (n *Net) Network() egress.Network { return egress.Network{Resolve: n.resolve, Dial: n.dial} }

func (n *Net) resolve(_ context.Context, _, host string) ([]netip.Addr, error) {
	if literal, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{literal}, nil
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.names[host], nil
}

func (n *Net) dial(ctx context.Context, network, address string) (net.Conn, error) {
	n.mu.Lock()
	n.dialled = append(n.dialled, address)
	server, ok := n.servers[address]
	n.mu.Unlock()
	if !ok {
		return nil, errors.New("the test has no server there")
	}
	return new(net.Dialer).DialContext(ctx, network, server)
}
