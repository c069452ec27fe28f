package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/interlock-guard/interlock/internal/needs"
)

func TestTheReadmesFirstEvent(t *testing.T) {
	_, err := exec.LookPath("curl")
	needs.Present(t, err)
	t.Parallel()
	readme, err := os.ReadFile("../README.md")
	equal(t, err, nil)
	policy, err := filepath.Abs("../" + string(regexp.MustCompile(`interlock up --policy (\S+)`).FindSubmatch(readme)[1]))
	equal(t, err, nil)
	dir := t.TempDir()
	p := up(t, dir, nil, "--policy", policy)
	script := string(regexp.MustCompile("(?s)```sh\n(KEY=.*?)```").FindSubmatch(readme)[1])
	contains(t, shell(t, command(t, []string{"INTERLOCK_DATA=" + dir}), strings.ReplaceAll(script, "http://127.0.0.1:8080", p.URL)),
		`"decision":"allow"`, "to card [CREDIT_CARD_1]", `"refund_order"`, "\nIntact", "interlock.message.v1\tallow")
}

// shell runs a block of the docs with the binary, the folder and the variables of a command.
func shell(t *testing.T, like *exec.Cmd, script string, env ...string) string {
	t.Helper()
	sh := exec.Command("bash", "-euo", "pipefail", "-c", script)
	sh.Dir, sh.Env = like.Dir, append(append(like.Environ(), env...), "PATH="+filepath.Dir(like.Path)+":"+os.Getenv("PATH"))
	out, err := sh.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}
