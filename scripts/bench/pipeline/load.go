package main

import (
	"bufio"
	"bytes"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// target is a server that takes the events. All get the same ones from the same client.
type target struct {
	name, address, path string
	// keys are used in turn by the connections.
	keys []string
	// before and after wrap an event; allowed is in every good answer.
	before, after, allowed string
}

// connection is a bare HTTP/1.1 client, since the load shares the cores with the server.
type connection struct {
	*target
	net.Conn
	*conversation
	key           string
	reader        *bufio.Reader
	body, request []byte
	answer        bytes.Buffer
}

func (t *target) connect(texts []string, n int) (*connection, error) {
	conn, err := net.Dial("tcp", t.address)
	if err != nil {
		return nil, err
	}
	return &connection{target: t, Conn: conn, conversation: newConversation(texts, n), key: t.keys[n%len(t.keys)], reader: bufio.NewReader(conn)}, nil
}

// send makes one request. Anything but an allow is an error, because a refusal
// is less work and would flatter the figures.
func (c *connection) send() (write bool, err error) {
	c.body, write = c.next(append(c.body[:0], c.before...))
	c.body = append(c.body, c.after...)
	c.request = fmt.Appendf(c.request[:0], "POST %s HTTP/1.1\r\nHost: bench\r\nAuthorization: Bearer %s\r\nContent-Type: application/cloudevents+json\r\nContent-Length: %d\r\n\r\n%s",
		c.path, c.key, len(c.body), c.body)
	if _, err := c.Write(c.request); err != nil {
		return false, err
	}
	response, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return false, err
	}
	defer response.Body.Close()
	c.answer.Reset()
	if _, err := c.answer.ReadFrom(response.Body); err != nil {
		return false, err
	}
	if !bytes.Contains(c.answer.Bytes(), []byte(c.allowed)) {
		return false, fmt.Errorf("%s answered %d: %.600s", c.name, response.StatusCode, &c.answer)
	}
	return write, nil
}

// load says how a target is driven.
type load struct {
	connections int
	size        int
	// rate, if set, sends on a schedule whatever the answers do, and counts each
	// latency from when its request was due.
	rate     float64
	duration time.Duration
}

type figures struct {
	rate        float64
	all, writes []time.Duration
}

func (t *target) drive(l load) (figures, error) {
	var f figures
	var mu sync.Mutex
	var clients errgroup.Group
	pool := texts(l.size)
	begin := time.Now()
	// The first fifth warms up, and is not counted.
	from := begin.Add(l.duration / 5)
	end := from.Add(l.duration)
	for n := range l.connections {
		clients.Go(func() error {
			c, err := t.connect(pool, n)
			if err != nil {
				return err
			}
			defer c.Close()
			// Each starts at another step, or all would send the same type at once.
			for range n % turnEvents {
				if _, err := c.send(); err != nil {
					return err
				}
			}
			for i := n; ; i += l.connections {
				due := time.Now()
				if l.rate > 0 {
					due = begin.Add(time.Duration(float64(i) / l.rate * float64(time.Second)))
					time.Sleep(time.Until(due))
				}
				if due.After(end) {
					return nil
				}
				write, err := c.send()
				if err != nil {
					return err
				}
				if took := time.Since(due); due.After(from) {
					mu.Lock()
					if f.all = append(f.all, took); write {
						f.writes = append(f.writes, took)
					}
					mu.Unlock()
				}
			}
		})
	}
	err := clients.Wait()
	f.rate = float64(len(f.all)) / l.duration.Seconds()
	return f, err
}

// percentile is in milliseconds.
func percentile(times []time.Duration, p float64) float64 {
	if len(times) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(times))[int(float64(len(times)-1)*p/100)].Seconds() * 1000
}
