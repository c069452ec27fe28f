//go:build linux

package main

import (
	"fmt"
	"math/rand/v2"
	"net"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// ports hands out loopback addresses from below the range that the kernel gives
// to connections, so that none is taken while its server is down.
type ports struct{ last int }

func (p *ports) listen() net.Listener {
	if p.last == 0 {
		p.last = 12000 + rand.IntN(180)*100
	}
	for {
		p.last++
		listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", p.last))
		if err == nil {
			return listener
		}
		if p.last > 32000 {
			panic(err)
		}
	}
}

func (p *ports) free() string {
	listener := p.listen()
	defer listener.Close()
	return listener.Addr().String()
}

// closedPort is an address that this process holds, and that refuses every connection.
func closedPort() (string, error) {
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err == nil {
		err = syscall.Bind(socket, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}})
	}
	if err != nil {
		return "", err
	}
	bound, err := syscall.Getsockname(socket)
	if err != nil {
		return "", err
	}
	return fmt.Sprint("127.0.0.1:", bound.(*syscall.SockaddrInet4).Port), nil
}

// link relays connections. Cut, it says nothing, as a real network does, and
// what it held back arrives late once it is mended.
type link struct {
	net.Listener
	cut atomic.Bool
}

func newLink(listener net.Listener, to string) *link {
	l := &link{Listener: listener}
	go func() {
		for {
			near, err := l.Accept()
			if err != nil {
				return
			}
			go l.relay(near, to)
		}
	}()
	return l
}

func (l *link) relay(near net.Conn, to string) {
	defer near.Close()
	if l.cut.Load() {
		return
	}
	far, err := net.Dial("tcp", to)
	if err != nil {
		return
	}
	var both sync.WaitGroup
	both.Go(func() { l.copy(far, near) })
	l.copy(near, far)
	both.Wait()
}

func (l *link) copy(to, from net.Conn) {
	defer to.Close()
	buffer := make([]byte, 64<<10)
	for {
		n, readErr := from.Read(buffer)
		for l.cut.Load() {
			time.Sleep(20 * time.Millisecond)
		}
		if _, err := to.Write(buffer[:n]); err != nil || readErr != nil {
			return
		}
	}
}

func setCut(links []*link, cut bool) {
	for _, l := range links {
		l.cut.Store(cut)
	}
}
