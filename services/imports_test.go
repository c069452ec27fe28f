package services_test

import (
	"os/exec"
	"strings"
	"testing"
)

const module = "github.com/interlock-guard/interlock/"

// objection says why one package may not import another, if it may not.
func objection(from, to string) string {
	service := func(path string) string {
		name, _, _ := strings.Cut(strings.TrimPrefix(path, module+"services/"), "/")
		return name
	}
	switch under := func(path, folder string) bool { return strings.HasPrefix(path, module+folder) }; {
	case under(from, "events") && !under(to, "events") && strings.Contains(strings.Split(to, "/")[0], "."):
		return "users import events/, so it keeps to the standard library"
	case under(from, "internal") && under(to, "services"):
		return "what services share knows none of them"
	case under(from, "services/") && under(to, "services") && service(from) != service(to):
		return "services meet only on the bus"
	}
	return ""
}

func TestImports(t *testing.T) {
	if objection(module+"services/plan", module+"services/toolgate") == "" {
		t.Fatal("the rule lets one service import another")
	}
	listed, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "../...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(listed)) {
		paths := strings.Fields(line)
		for _, to := range paths[1:] {
			if why := objection(paths[0], to); why != "" {
				t.Errorf("%s imports %s: %s", paths[0], to, why)
			}
		}
	}
}
