package main

import (
	"bufio"
	"bytes"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/nats-io/nats.go"
)

// target is a server that takes the events. All get the same ones from the same client.
type target struct {
	name, address, path string
	// keys are used in turn by the connections.
	keys []string
	// before and after wrap an event; allowed is in every good answer.
	before, after, allowed string
	// nats, if set, carries all the clients' events in place of HTTP.
	nats *nats.Conn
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
	exchange := c.overHTTP
	if c.nats != nil {
		exchange = c.overNATS
	}
	answer, err := exchange()
	if err == nil && !bytes.Contains(answer, []byte(c.allowed)) {
		err = fmt.Errorf("%s answered: %.600s", c.name, answer)
	}
	return write, err
}

func (c *connection) overHTTP() ([]byte, error) {
	c.request = fmt.Appendf(c.request[:0], "POST %s HTTP/1.1\r\nHost: bench\r\nAuthorization: Bearer %s\r\nContent-Type: application/cloudevents+json\r\nContent-Length: %d\r\n\r\n%s",
		c.path, c.key, len(c.body), c.body)
	if _, err := c.Write(c.request); err != nil {
		return nil, err
	}
	response, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	c.answer.Reset()
	_, err = c.answer.ReadFrom(response.Body)
	return c.answer.Bytes(), err
}

func (c *connection) overNATS() ([]byte, error) {
	answer, err := c.nats.Request("interlock.events.bench", c.body, time.Minute)
	if err != nil {
		return nil, err
	}
	return answer.Data, nil
}
