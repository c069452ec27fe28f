package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/datadir"
)

// install builds the command once, as a user would from a clone.
var install = sync.OnceValues(func() (string, error) {
	cmd := exec.Command("go", "install", "./cmd/interlock")
	cmd.Dir, cmd.Env = "..", append(os.Environ(), "GOBIN="+scratch, "GOWORK=off", "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	return filepath.Join(scratch, "interlock"), nil
})

// command prepares the binary to run in an empty folder, with no settings but env.
func command(t *testing.T, env []string, args ...string) *exec.Cmd {
	t.Helper()
	path, err := install()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(path, args...)
	cmd.Dir = t.TempDir()
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "INTERLOCK_") }), "INTERLOCK_DATA="+cmd.Dir)
	cmd.Env = append(cmd.Env, env...)
	return cmd
}

// as is the environment of a command that acts with a client's key.
func as(c api.Client) []string { return []string{"INTERLOCK_URL=" + c.URL, "INTERLOCK_KEY=" + c.Key} }

// cli runs a command that has to end with an exit code, and returns what it
// printed: standard output, or if it failed, standard error too.
func cli(t *testing.T, exit int, env []string, args ...string) string {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := command(t, env, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != exit {
		t.Fatalf("interlock %v: %v, want exit %d\n%s%s", args, err, exit, &stdout, &stderr)
	}
	if exit != 0 {
		return stdout.String() + stderr.String()
	}
	return stdout.String()
}

// upProcess is `interlock up`, running.
type upProcess struct {
	*exec.Cmd
	datadir.Local
	admin api.Client
	// log is the file of all that it printed.
	log string
}

// up starts an instance of the test's own on a folder, until the test ends.
func up(t *testing.T, dir string, env []string, args ...string) *upProcess {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	p := &upProcess{Cmd: command(t, env, append([]string{"up", "--data", dir, "--listen", "127.0.0.1:0"}, args...)...), log: log.Name()}
	p.Stdout, p.Stderr = log, log
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { p.stop(syscall.SIGTERM) })
	eventually(t, "up is ready", func() bool {
		printed, _ := os.ReadFile(p.log)
		if bytes.Contains(printed, []byte("interlock: ")) {
			t.Fatalf("up failed: %s", printed)
		}
		return bytes.Contains(printed, []byte("is ready"))
	})
	if p.Local, err = datadir.ReadLocal(dir); err != nil {
		t.Fatal(err)
	}
	p.admin = api.Client{URL: p.URL, Key: p.AdminKey}
	return p
}

func (p *upProcess) stop(signal syscall.Signal) {
	_ = p.Process.Signal(signal) // it may have ended
	_ = p.Wait()
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is missing from:\n%s", part, text)
		}
	}
}

func writeFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
