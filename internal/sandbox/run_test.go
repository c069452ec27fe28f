//go:build linux

package sandbox

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/interlock-guard/interlock/internal/needs"
)

func sh(t *testing.T, script string, l Limits) (Outcome, error) {
	t.Helper()
	return Run(t.Context(), Spec{Command: []string{"bash", "-c", script}, Limits: l}, nil, nil)
}

func says(t *testing.T, script, want string) {
	t.Helper()
	o, err := sh(t, script, Limits{})
	if got := strings.TrimSpace(string(o.Stdout)); err != nil || got != want {
		t.Errorf("%s: got %q (%v, %s), want %q", script, got, err, o.Stderr, want)
	}
}

func TestConfinement(t *testing.T) {
	needs.Present(t, Probe())
	t.Setenv("KEPT_FROM_THE_SANDBOX", "1")
	says(t, `echo "${KEPT_FROM_THE_SANDBOX:-unset} $PWD $(ls -A | wc -l)"`, "unset /workspace 0")
	says(t, `grep -E '^(CapEff|CapBnd|NoNewPrivs|Seccomp):' /proc/self/status | cut -f2 | xargs`, "0000000000000000 0000000000000000 1 2")
	says(t, `for d in / /usr /etc /dev /tmp /workspace; do [ -w $d ] && echo $d; done | xargs`, "/tmp /workspace")
	says(t, `unshare --user true 2>&1 | grep -c 'not permitted'`, "1")
	says(t, `echo left >/tmp/a >a; ls`, "a")
	says(t, `ls -A /tmp /workspace | grep -cx a`, "0")
}

// A12, for code. The key is one that any user of the machine may read.
func TestCodeCannotReadAKeyOutsideItsFolder(t *testing.T) {
	needs.Present(t, Probe())
	dir := t.TempDir()
	if err := errors.Join(os.Chmod(dir, 0o755), os.Chmod(dir+"/..", 0o755)); err != nil {
		t.Fatal(err)
	}
	key := write(t, dir+"/keys/id", "outside")
	says(t, "cat "+key+" || cat /proc/1/root"+key+" || echo failed", "failed")
	shown, err := Run(t.Context(), Spec{Command: []string{"cat", key}, ReadOnly: []string{dir}}, nil, nil)
	if err != nil || string(shown.Stdout) != "outside" {
		t.Errorf("a folder that is shown gave %q, %v", shown.Stdout, err)
	}
}

func TestNoNetworkUnlessAsked(t *testing.T) {
	needs.Present(t, Probe())
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	connect := fmt.Sprintf(": </dev/tcp/127.0.0.1/%d", listener.Addr().(*net.TCPAddr).Port)
	for _, network := range []bool{false, true} {
		o, err := Run(t.Context(), Spec{Command: []string{"bash", "-c", connect}, Network: network}, nil, nil)
		if err != nil || (o.ExitCode == 0) != network {
			t.Errorf("with network %t: exit %d, %v", network, o.ExitCode, err)
		}
	}
}

// Each script ends by itself, and soon, if its limit fails.
func TestLimits(t *testing.T) {
	needs.Present(t, Probe())
	for _, c := range []struct {
		of, script   string
		tight, roomy Limits
	}{
		{"time", "sleep 1", Limits{Time: 100 * time.Millisecond}, Limits{}},
		{"output", "head -c 9000 /dev/zero", Limits{Output: 4096}, Limits{}},
		{"memory of one", "dd if=/dev/zero of=/dev/null bs=48M count=1", Limits{Memory: 32 << 20}, Limits{}},
		{"memory of all", "for i in 1 2 3; do dd if=/dev/zero bs=16M count=1 | sleep 2 & done; wait", Limits{Memory: 32 << 20}, Limits{}},
		{"processes", "sh -ec 'for i in $(seq 20); do sleep 1 & done; wait'", Limits{Processes: 10}, Limits{}},
		{"disk", "for f in a b c; do head -c 500000 /dev/zero >$f || exit; done", Limits{Disk: 1 << 20}, Limits{}},
	} {
		t.Run(c.of, func(t *testing.T) {
			t.Parallel()
			if o, err := sh(t, c.script, c.roomy); err != nil || o.ExitCode != 0 {
				t.Errorf("within the limit: exit %d, %v, %s", o.ExitCode, err, o.Stderr)
			}
			if o, err := sh(t, c.script, c.tight); o.ExitCode == 0 || o.Files != nil || err != nil && !errors.Is(err, ErrLimit) {
				t.Errorf("past the limit: exit %d, %v", o.ExitCode, err)
			}
		})
	}
}

// A server with folders stays root where we are root, and the kernel does not count for it.
func TestServerIsHeldToItsProcesses(t *testing.T) {
	needs.Present(t, Probe())
	p, err := Start(t.Context(), Spec{
		Command: []string{"sh", "-ec", "for i in $(seq 20); do sleep 5 & done; wait"}, Writable: []string{t.TempDir()}, Limits: Limits{Processes: 10},
	}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	if p.Wait() == nil {
		t.Error("it started them all")
	}
}

func TestWorkspaceGoesInAndOut(t *testing.T) {
	needs.Present(t, Probe())
	script := "cat >new; cat in/a >>b; rm gone; ln -s b link"
	o, err := Run(t.Context(), Spec{Command: []string{"sh", "-c", script}}, []byte("stdin"), Files{"in/a": []byte("a"), "b": []byte("b"), "gone": nil})
	want := Files{"in/a": []byte("a"), "b": []byte("ba"), "new": []byte("stdin")}
	if err != nil || !maps.EqualFunc(o.Files, want, bytes.Equal) {
		t.Errorf("got %q, %v, %s", o.Files, err, o.Stderr)
	}
}

func TestArchiveCannotNameAPathOutside(t *testing.T) {
	for name, ok := range map[string]bool{"./a/b": true, "../a": false, "/a": false, "a/../../b": false} {
		var archive bytes.Buffer
		w := tar.NewWriter(&archive)
		if err := errors.Join(w.WriteHeader(&tar.Header{Name: name}), w.Close()); err != nil {
			t.Fatal(err)
		}
		if _, err := unpack(&archive, 1); (err == nil) != ok {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestProbeSaysWhy(t *testing.T) {
	needs.Present(t, Probe())
	t.Setenv("PATH", t.TempDir())
	if err := try(); err == nil || !strings.Contains(err.Error(), "install the package bubblewrap") {
		t.Errorf("got %v", err)
	}
	if o, err := sh(t, "echo ran", Limits{}); err == nil || len(o.Stdout) > 0 {
		t.Errorf("with no bubblewrap: %q, %v", o.Stdout, err)
	}
}

func BenchmarkRun(b *testing.B) {
	needs.Present(b, Probe())
	for b.Loop() {
		if o, err := Run(b.Context(), Spec{Command: []string{"true"}}, nil, nil); err != nil || o.ExitCode != 0 {
			b.Fatal(o.ExitCode, err)
		}
	}
}
