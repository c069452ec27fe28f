// Package needs lets a test depend on something that a user's machine may lack.
package needs

import (
	"os"
	"testing"
)

// Present skips the test if missing says why something is not there. CI installs
// everything, so there it fails.
func Present(tb testing.TB, missing error) {
	tb.Helper()
	switch {
	case missing == nil:
	case os.Getenv("CI") == "true":
		tb.Fatal(missing)
	default:
		tb.Skip(missing)
	}
}
