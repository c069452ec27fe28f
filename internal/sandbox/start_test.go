//go:build linux

package sandbox

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/interlock-guard/interlock/internal/needs"
)

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
		t.Fatal(err)
	}
	return path
}

// A12, for a local server.
func TestServerSeesOnlyItsFolders(t *testing.T) {
	needs.Present(t, Probe())
	dir := t.TempDir()
	key, note := write(t, dir+"/keys/id", "outside\n"), write(t, dir+"/notes/a", "inside\n")
	out := filepath.Dir(write(t, dir+"/out/keep", ""))
	if err := os.Symlink(key, dir+"/notes/link"); err != nil {
		t.Fatal(err)
	}
	server := `while read -r line; do (eval "$line") 2>/dev/null || echo failed; done`
	p, err := Start(t.Context(), Spec{Command: []string{"sh", "-c", server}, ReadOnly: []string{dir + "/notes"}, Writable: []string{out}}, os.Stderr)
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	answers := bufio.NewReader(p.Stdout)
	for _, c := range [][2]string{
		{"cat " + note, "inside"},
		{"cat " + key, "failed"},
		{"cat " + dir + "/notes/../keys/id", "failed"},
		{"cat " + dir + "/notes/link", "failed"},
		{"echo x >" + note, "failed"},
		{"echo made >" + out + "/new && echo done", "done"},
	} {
		if _, err := io.WriteString(p.Stdin, c[0]+"\n"); err != nil {
			t.Fatal(err)
		}
		if got, err := answers.ReadString('\n'); strings.TrimSpace(got) != c[1] {
			t.Errorf("%s: got %q (%v), want %q", c[0], got, err, c[1])
		}
	}
	if made, _ := os.ReadFile(out + "/new"); string(made) != "made\n" {
		t.Errorf("the writable folder holds %q", made)
	}
}

func TestNodeStartsUnderTheDefaultLimits(t *testing.T) {
	needs.Present(t, Probe())
	if _, err := os.Stat("/usr/bin/node"); err != nil {
		t.Skip("node is not among the system's programs")
	}
	p, err := Start(t.Context(), Spec{Command: []string{"node", "-p", `require("child_process").execSync("echo 42").toString().trim()`}}, os.Stderr)
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	if said, _ := io.ReadAll(p.Stdout); string(said) != "42\n" || p.Wait() != nil {
		t.Errorf("node said %q, and ended with %v", said, p.Wait())
	}
}
