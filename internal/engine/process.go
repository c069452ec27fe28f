package engine

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

// niceness leaves the engine about a third of the weight of a busy thread.
const niceness = 5

// process is one life of the child.
type process struct {
	cmd    *exec.Cmd
	addr   string
	exited chan struct{}
}

// spawn starts the child on a free port and waits until it answers.
func (e *Engine) spawn(ctx context.Context) (*process, error) {
	self, err := executable()
	if err != nil {
		return nil, err
	}
	addr, err := freeAddr()
	if err != nil {
		return nil, err
	}
	if err := writeConfig(e.dir, e.password, addr.Port); err != nil {
		return nil, err
	}
	logPath := filepath.Join(e.dir, "engine.log")
	_ = os.Rename(logPath, logPath+".previous") // says why the last one died
	log, err := os.OpenFile(logPath, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()

	cmd := exec.Command(self, childCommand, e.library, e.dir)
	cmd.Args[0] = os.Args[0]
	cmd.Dir, cmd.Stderr = e.dir, log
	// SQL can read the environment, so the parent's secrets stay out of it.
	cmd.Env = []string{"TZ=UTC", "LD_LIBRARY_PATH=" + os.Getenv("LD_LIBRARY_PATH")}
	// In a group of its own, it outlasts a Ctrl-C until the parent has drained.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := cmd.StdinPipe(); err != nil { // see dieWithParent
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	// Where cores are few, an insert or a query gives way to verdicts.
	_ = syscall.Setpriority(syscall.PRIO_PGRP, cmd.Process.Pid, niceness) // only a hint
	p := &process{cmd: cmd, addr: addr.String(), exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait()
		close(p.exited)
	}()

	for !e.answers(ctx, p) {
		select {
		case <-time.After(20 * time.Millisecond):
		case <-ctx.Done():
			p.kill()
			return nil, ctx.Err()
		case <-p.exited:
			said, _ := os.ReadFile(logPath)
			return nil, fmt.Errorf("the embedded ClickHouse (%s) did not start: %.1000s", e.library, bytes.TrimSpace(said))
		}
	}
	return p, nil
}

// executable names this program. On Linux the name holds even after an upgrade
// has replaced the file.
func executable() (string, error) {
	if self := "/proc/self/exe"; isFile(self) {
		return self, nil
	}
	return os.Executable()
}

func freeAddr() (*net.TCPAddr, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	return l.Addr().(*net.TCPAddr), l.Close()
}

func (e *Engine) answers(ctx context.Context, p *process) bool {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+p.addr+"/ping", nil)
	if err != nil {
		return false
	}
	resp, err := e.transport.RoundTrip(req)
	if err != nil {
		return false
	}
	defer resp.Body.Close()
	return resp.StatusCode == http.StatusOK
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill()
	<-p.exited
}
