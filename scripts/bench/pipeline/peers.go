package main

import (
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"

	"github.com/nats-io/nats.go"

	"github.com/interlock-guard/interlock/internal/bus"
)

//go:embed policy.rego
var rego []byte

// serveBaseline is the least that a server which records each request can do:
// one fsynced JetStream publish, on the same embedded server and no check.
func serveBaseline(dir, address string) error {
	server, err := bus.StartServer(bus.ServerOptions{Dir: dir, Password: rand.Text()})
	if err != nil {
		return err
	}
	b, err := bus.Connect(server.URL(), server.InProcess())
	if err != nil {
		return err
	}
	if err := b.CreateStreams(context.Background(), bus.Sizing{}); err != nil {
		return err
	}
	subject := bus.HomeOf("baseline").Acts()
	return http.ListenAndServe(address, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, readErr := io.ReadAll(r.Body)
		if _, err := b.Append(r.Context(), &nats.Msg{Subject: subject, Data: body}); errors.Join(readErr, err) != nil {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(w, "stored")
	}))
}

func (b *bench) startBaseline() (*target, *process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, nil, err
	}
	t := &target{name: "baseline", address: freeAddress(), path: "/", keys: []string{"none"}, allowed: "stored"}
	p, err := b.start("http://"+t.address, nil, self, "baseline", filepath.Join(b.dir, "baseline"), t.address)
	return t, p, err
}

// startOPA runs it as a server with decision logs, which go to a file with no fsync.
func (b *bench) startOPA() (*target, *process, error) {
	policy := filepath.Join(b.dir, "policy.rego")
	if err := os.WriteFile(policy, rego, 0o600); err != nil {
		return nil, nil, err
	}
	t := &target{
		name: "OPA", address: freeAddress(), path: "/v1/data/interlock/decision", keys: []string{"none"},
		before: `{"input":`, after: `}`, allowed: `"result":"allow"`,
	}
	p, err := b.start("http://"+t.address+"/health", nil, b.opa, "run", "--server", "--addr", t.address, "--skip-version-check",
		"--log-level", "error", "--set", "decision_logs.console=true", policy)
	return t, p, err
}
