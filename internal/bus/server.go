package bus

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"strconv"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

// MaxPayload is the largest message on the bus. It leaves room for the largest
// event to grow by masking and sealing.
const MaxPayload = 30 << 20

const serviceUser = "interlock"

// ServerOptions configure the embedded server.
type ServerOptions struct {
	Dir      string
	Port     int // on loopback; 0 takes a free one
	Password string
}

// Server is an embedded NATS server that syncs before it acknowledges.
type Server struct {
	nats     *server.Server
	password string
}

// StartServer returns once the server takes connections.
func StartServer(o ServerOptions) (*Server, error) {
	port := o.Port
	if port == 0 {
		port = server.RANDOM_PORT
	}
	s, err := server.NewServer(&server.Options{
		ServerName: "interlock",
		Host:       "127.0.0.1",
		Port:       port,
		Users:      []*server.User{{Username: serviceUser, Password: o.Password}},
		JetStream:  true,
		StoreDir:   o.Dir,
		SyncAlways: true,
		// The streams set their own limits. Left to itself the server would
		// refuse to start them on a disk with less room than they may grow to.
		JetStreamMaxStore:  1 << 50,
		JetStreamMaxMemory: 1 << 40,
		MaxPayload:         MaxPayload,
		MaxPending:         512 << 20,
		NoSigs:             true,
	})
	if err != nil {
		return nil, fmt.Errorf("start the bus: %w", err)
	}
	log := serverLog{fatal: make(chan string, 1)}
	s.SetLogger(log, false, false)
	s.Start()
	select {
	case cause := <-log.fatal:
		s.Shutdown()
		return nil, fmt.Errorf("start the bus: %s", cause)
	default:
	}
	if !s.ReadyForConnections(time.Minute) {
		s.Shutdown()
		return nil, errors.New("start the bus: not ready after a minute")
	}
	return &Server{nats: s, password: o.Password}, nil
}

// URL is the services' address of the server, with user and password in it.
func (s *Server) URL() string {
	port := s.nats.Addr().(*net.TCPAddr).Port
	u := url.URL{Scheme: "nats", User: url.UserPassword(serviceUser, s.password), Host: "127.0.0.1:" + strconv.Itoa(port)}
	return u.String()
}

// InProcess makes a connection skip the network.
func (s *Server) InProcess() nats.Option { return nats.InProcessServer(s.nats) }

// Close stops the server and waits for it.
func (s *Server) Close() {
	s.nats.Shutdown()
	s.nats.WaitForShutdown()
}

// serverLog passes on what an operator must know, and drops the rest.
type serverLog struct{ fatal chan string }

func (l serverLog) Fatalf(format string, v ...any) {
	l.Errorf(format, v...)
	select {
	case l.fatal <- fmt.Sprintf(format, v...):
	default:
	}
}

func (serverLog) Errorf(format string, v ...any) {
	slog.Error("nats-server: " + fmt.Sprintf(format, v...))
}

func (serverLog) Warnf(format string, v ...any) {
	slog.Debug("nats-server: " + fmt.Sprintf(format, v...))
}

func (serverLog) Noticef(string, ...any) {}
func (serverLog) Debugf(string, ...any)  {}
func (serverLog) Tracef(string, ...any)  {}
