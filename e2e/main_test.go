// Package e2e tests Interlock as its users meet it: over HTTP and through the
// command line, on real NATS and ClickHouse. The tests share one instance, and
// each has a tenant and a policy of its own.
package e2e

import (
	"context"
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/config"
	"github.com/interlock-guard/interlock/internal/engine"
	"github.com/interlock-guard/interlock/services"
)

const webhookSecret = "a secret for signing test webhooks"

var (
	// scratch is removed when the tests end.
	scratch  string
	instance *services.Instance
	settings config.Config // the instance's
	admin    api.Client
)

func TestMain(m *testing.M) {
	engine.RunChild()
	var err error
	if scratch, err = os.MkdirTemp("", "interlock-e2e-"); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(scratch)
	settings = config.Defaults()
	settings.Data, settings.Listen, settings.WebhookSecret = filepath.Join(scratch, "data"), "127.0.0.1:0", webhookSecret
	if instance, err = services.Up(context.Background(), settings, os.Stderr); err != nil {
		log.Panic(err)
	}
	defer instance.Close()
	admin = api.Client{URL: instance.URL, Key: instance.Local.AdminKey}
	m.Run()
}

// must calls a route that has to succeed.
func must[Req, Resp any](t *testing.T, as api.Client, route api.Route[Req, Resp], req Req) Resp {
	t.Helper()
	resp, err := route.Call(t.Context(), as, req)
	if err != nil {
		t.Fatalf("%s: %v", route.Pattern, err)
	}
	return resp
}

// refused calls a route that has to answer with a problem of this status.
func refused[Req, Resp any](t *testing.T, status int, as api.Client, route api.Route[Req, Resp], req Req) {
	t.Helper()
	if _, err := route.Call(t.Context(), as, req); api.StatusOf(err) != status {
		t.Fatalf("%s: got %v, want status %d", route.Pattern, err, status)
	}
}

// query brings an instance's lake up to date, and returns the rows of some SQL.
func query(t *testing.T, as api.Client, sql string) []string {
	t.Helper()
	must(t, as, api.SignCheckpoints, api.None{})
	return queryAsItIs(t, as, sql)
}

func queryAsItIs(t *testing.T, as api.Client, sql string) []string {
	t.Helper()
	body, err := api.Query.Open(t.Context(), as, api.QueryRequest{SQL: sql})
	if err != nil {
		t.Fatal(err)
	}
	defer body.Close()
	text, err := io.ReadAll(body)
	if err != nil {
		t.Fatal(err)
	}
	var rows []string
	for line := range strings.Lines(string(text)) {
		rows = append(rows, strings.TrimSuffix(line, "\n"))
	}
	return rows
}

// eventually waits for something that happens in the background.
func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(90 * time.Second); !happened(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
