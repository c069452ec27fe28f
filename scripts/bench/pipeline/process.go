package main

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"syscall"
	"time"
)

// process is a server that the benchmark started.
type process struct {
	*exec.Cmd
	// ready is how long it took to answer.
	ready time.Duration
}

func freeAddress() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

// start runs a program until the benchmark ends, and waits until a URL answers.
func (b *bench) start(url string, env []string, program string, args ...string) (*process, error) {
	log, err := os.CreateTemp(b.dir, "log")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	p := &process{Cmd: exec.Command(program, args...)}
	p.Stdout, p.Stderr, p.Env = log, log, append(os.Environ(), env...)
	begin := time.Now()
	if err := p.Start(); err != nil {
		return nil, err
	}
	b.processes = append(b.processes, p)
	for ; time.Since(begin) < 2*time.Minute; time.Sleep(5 * time.Millisecond) {
		if response, err := http.Get(url); err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK {
			p.ready = time.Since(begin)
			return p, nil
		}
	}
	printed, _ := os.ReadFile(log.Name())
	return nil, fmt.Errorf("%s did not become ready: %s", program, printed)
}

func (p *process) stop() {
	_ = p.Process.Signal(syscall.SIGTERM) // it may have ended
	_ = p.Wait()
}

var peakMemory = regexp.MustCompile(`VmHWM:\s+(\d+)`)

// peakMB is the most memory that it has held, on Linux; its children's is not counted.
func (p *process) peakMB() int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Process.Pid))
	match := peakMemory.FindSubmatch(status)
	if match == nil {
		return 0
	}
	kilobytes, _ := strconv.Atoi(string(match[1]))
	return kilobytes / 1024
}
