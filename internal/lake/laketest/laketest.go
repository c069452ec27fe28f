// Package laketest gives tests a real lake. The test package's TestMain must
// call engine.RunChild first.
package laketest

import (
	"strings"
	"testing"

	"github.com/interlock-guard/interlock/internal/engine/enginetest"
	"github.com/interlock-guard/interlock/internal/lake"
)

// New starts an engine with an empty, migrated lake until the test ends. It
// also returns the address, for the setting ClickHouseURL.
func New(t testing.TB) (*lake.Lake, string) {
	t.Helper()
	address := enginetest.Start(t).URL()
	l := Open(t, address)
	if err := l.Migrate(t.Context()); err != nil {
		t.Fatal(err)
	}
	return l, address
}

// Open connects to a lake until the test ends.
func Open(t testing.TB, address string) *lake.Lake {
	t.Helper()
	l, err := lake.Open(address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = l.Close() })
	return l
}

// Query returns the rows of a query, tab-separated, without the last line's end.
func Query(t testing.TB, l *lake.Lake, sql string) string {
	t.Helper()
	var rows strings.Builder
	if err := l.SQL(t.Context(), sql, "TabSeparated", &rows); err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	return strings.TrimSuffix(rows.String(), "\n")
}

// Exec runs statements as the lake's owner, and waits for their effect.
func Exec(t testing.TB, l *lake.Lake, statements ...string) {
	t.Helper()
	for _, sql := range statements {
		if strings.HasPrefix(sql, "ALTER") {
			sql += " SETTINGS mutations_sync = 1"
		}
		if err := l.Exec(t.Context(), sql, nil); err != nil {
			t.Fatalf("%s: %v", sql, err)
		}
	}
}
