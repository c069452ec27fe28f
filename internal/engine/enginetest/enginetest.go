// Package enginetest gives tests a real ClickHouse. The test package's TestMain
// must call engine.RunChild first.
package enginetest

import (
	"os"
	"testing"

	"github.com/interlock-guard/interlock/internal/engine"
)

// Start runs an empty engine until the test ends.
func Start(t testing.TB) *engine.Engine {
	t.Helper()
	e, err := engine.Start(t.Context(), engine.Options{Dir: t.TempDir(), Progress: os.Stderr})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.Close() })
	return e
}
