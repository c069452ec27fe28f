// Package engine runs a real ClickHouse with no install. The engine is chDB,
// loaded by a child process of this same program, because a fault in it aborts
// the process. Clients reach it through a reverse proxy, whose address outlasts
// the child and which passes on only well-formed requests.
package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
)

// Options configure [Start].
type Options struct {
	// Dir holds the engine's data, configuration and password.
	Dir string
	// Listen is the loopback port that clients use; 0 takes a free one.
	Listen int
	// Progress shows the download on the first run. It may be nil.
	Progress io.Writer
}

// Engine is a running ClickHouse.
type Engine struct {
	dir, library, password string

	lock      *flock.Flock
	addr      string
	server    *http.Server
	transport *http.Transport
	child     atomic.Pointer[process]

	stop    context.CancelFunc
	stopped chan struct{}
}

// childHooked keeps a program that forgot RunChild from starting copies of
// itself without end.
var childHooked atomic.Bool

// Start runs the engine until [Engine.Close], or until this process ends in any
// way. If the engine dies it is started again. ctx bounds only the start.
func Start(ctx context.Context, opts Options) (_ *Engine, err error) {
	if !childHooked.Load() {
		return nil, errors.New("engine.RunChild must be called first in main or TestMain")
	}
	if opts.Progress == nil {
		opts.Progress = io.Discard
	}
	e := &Engine{transport: newTransport(), stopped: make(chan struct{})}
	if e.dir, err = filepath.Abs(opts.Dir); err != nil {
		return nil, err
	}
	if e.lock, err = claim(e.dir); err != nil {
		return nil, err
	}
	defer closeOnError(e.lock, &err)

	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(opts.Listen)))
	if err != nil {
		return nil, fmt.Errorf("the embedded ClickHouse cannot use port %d: %w", opts.Listen, err)
	}
	defer closeOnError(listener, &err)
	e.addr = listener.Addr().String()

	if e.password, err = loadPassword(e.dir); err != nil {
		return nil, err
	}
	if e.library, err = Library(ctx, opts.Progress); err != nil {
		return nil, err
	}
	child, err := e.spawn(ctx)
	if err != nil && ctx.Err() == nil {
		child, err = e.spawn(ctx) // another program may have taken the free port first
	}
	if err != nil {
		return nil, err
	}
	e.child.Store(child)

	e.server = e.newProxy()
	go func() { _ = e.server.Serve(listener) }()
	ctx, e.stop = context.WithCancel(context.WithoutCancel(ctx))
	go e.supervise(ctx)
	return e, nil
}

func claim(dir string) (*flock.Flock, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, "parent.lock"))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		err = fmt.Errorf("another process runs the embedded ClickHouse in %s", dir)
	}
	return lock, err
}

func closeOnError(c io.Closer, err *error) {
	if *err != nil {
		_ = c.Close()
	}
}

// URL is the owner's HTTP address, with user and password in it. The password
// is the same in every run on one folder.
func (e *Engine) URL() string {
	return (&url.URL{Scheme: "http", User: url.UserPassword(owner, e.password), Host: e.addr}).String()
}

// PID is the process id of the engine's present life.
func (e *Engine) PID() int { return e.child.Load().cmd.Process.Pid }

// Close stops the engine and waits until it is gone.
func (e *Engine) Close() error {
	err := e.server.Close()
	e.stop()
	<-e.stopped
	e.transport.CloseIdleConnections()
	return errors.Join(err, e.lock.Close())
}

func (e *Engine) supervise(ctx context.Context) {
	defer close(e.stopped)
	const firstPause, longestPause = 50 * time.Millisecond, 5 * time.Second
	pause := firstPause
	for {
		child := e.child.Load()
		select {
		case <-ctx.Done():
			child.kill()
			return
		case <-child.exited:
		}
		slog.Warn("the embedded ClickHouse died; starting it again", "state", child.cmd.ProcessState.String())
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		next, err := e.spawn(ctx)
		if err != nil {
			if ctx.Err() == nil {
				slog.Error("restart failed", "error", err)
			}
			pause = min(2*pause, longestPause)
			continue
		}
		e.child.Store(next)
		pause = firstPause
	}
}
