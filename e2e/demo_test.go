package e2e

import (
	"strings"
	"testing"

	"github.com/interlock-guard/interlock/internal/demo"
)

func TestRefundStory(t *testing.T) {
	var told strings.Builder
	if _, err := demo.Play(t.Context(), admin, &told); err != nil {
		t.Fatalf("%v\n%s", err, &told)
	}
	// The tool is still stopped and the refund made, so a second run must notice.
	if _, err := demo.Play(t.Context(), admin, &told); err == nil || !strings.Contains(err.Error(), "wrong outcome") {
		t.Fatalf("a story with wrong outcomes ended with %v", err)
	}
}
