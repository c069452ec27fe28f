//go:build linux

package main

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/nats-io/nats-server/v2/server"
)

// natsCommand makes this program a NATS server, of the version that Interlock embeds.
const natsCommand = "nats-server"

func runNATS(args []string) {
	options, err := server.ConfigureOptions(flag.NewFlagSet(natsCommand, flag.ExitOnError), args, nil, nil, nil)
	if err != nil {
		log.Fatal(err)
	}
	s, err := server.NewServer(options)
	if err != nil {
		log.Fatal(err)
	}
	s.ConfigureLogger()
	s.Start()
	s.WaitForShutdown()
}

// process is a server that the test starts, and may start again.
type process struct {
	name, dir string
	command   []string
	env       []string
	// ready is a URL that answers 200 once it works.
	ready string

	cmd    *exec.Cmd
	exited chan struct{}
}

func (p *process) logFile() string { return filepath.Join(p.dir, p.name+".log") }

func (p *process) start() error {
	output, err := os.OpenFile(p.logFile(), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer output.Close()
	cmd := exec.Command(p.command[0], p.command[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = p.dir, append(os.Environ(), p.env...), output, output
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	p.cmd, p.exited = cmd, exited
	go func() {
		_ = cmd.Wait() // it is meant to be killed
		close(exited)
	}()
	return nil
}

func (p *process) running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return p.cmd != nil
	}
}

// await starts it whenever it is not running, as a supervisor would, until it is ready.
func (p *process) await(ctx context.Context) error {
	return eventually(ctx, p.name+" is not ready", func(ctx context.Context) error {
		if !p.running() {
			if err := p.start(); err != nil {
				return err
			}
		}
		response, err := get(ctx, p.ready)
		if err == nil {
			err = response.Body.Close()
		}
		return err
	})
}

func (p *process) signal(s syscall.Signal) {
	if p.running() {
		_ = p.cmd.Process.Signal(s) // it may just have ended
	}
}

func (p *process) end(s syscall.Signal) {
	if p.signal(s); p.cmd != nil {
		<-p.exited
	}
}

func get(ctx context.Context, url string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := web.Do(request)
	if err == nil && response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		cause, _ := io.ReadAll(response.Body) // the status says enough
		return nil, fmt.Errorf("%s answers %s: %s", url, response.Status, bytes.TrimSpace(cause))
	}
	return response, err
}
