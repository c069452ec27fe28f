package services_test

import (
	"path/filepath"
	"testing"

	"github.com/interlock-guard/interlock/internal/policy"
	"github.com/interlock-guard/interlock/internal/simulate"
	"github.com/interlock-guard/interlock/services"
)

// TestCases runs the judges on the cases in testdata, and on the examples' own.
func TestCases(t *testing.T) {
	own, _ := filepath.Glob("testdata/*.tests.yaml")
	examples, _ := filepath.Glob("../examples/*/tests.yaml")
	if len(own) == 0 || len(examples) == 0 {
		t.Fatal("no cases were found")
	}
	for _, path := range append(own, examples...) {
		t.Run(path, func(t *testing.T) {
			suite, err := simulate.ReadSuite(path)
			if err != nil {
				t.Fatal(err)
			}
			p, _, err := policy.ReadFile(suite.Policy)
			if err != nil {
				t.Fatal(err)
			}
			for _, result := range suite.Run(p, services.Judges()) {
				if result.Failure != "" {
					t.Error(result)
				}
			}
		})
	}
}
