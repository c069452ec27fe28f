package bus

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	"runtime"
	"strconv"
	"sync"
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
	usher    *Bus // answers OpenSeat
}

// spareThread lets one more goroutine run than there are cores. The server's
// short syncs each hold a scheduler's slot while they wait, and would
// leave a core idle.
var spareThread = sync.OnceFunc(func() {
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 1)
	}
})

// StartServer returns once the server takes connections.
func StartServer(o ServerOptions) (*Server, error) {
	spareThread()
	port := o.Port
	if port == 0 {
		port = server.RANDOM_PORT
	}
	options := &server.Options{
		ServerName: "interlock",
		Host:       "127.0.0.1",
		Port:       port,
		JetStream:  true,
		StoreDir:   o.Dir,
		SyncAlways: true,
		// The streams set their own limits. Left to itself the server would
		// refuse to start them on a disk with less room than they may grow to.
		JetStreamMaxStore:  1 << 50,
		JetStreamMaxMemory: 1 << 40,
		NoSigs:             true,
	}
	if err := options.ProcessConfigString(serverConfig(Login{serviceUser, o.Password}, o.Password, 0)); err != nil {
		return nil, fmt.Errorf("start the bus: %w", err)
	}
	s, err := server.NewServer(options)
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
	embedded := &Server{nats: s, password: o.Password}
	if embedded.usher, err = Connect(embedded.URL(), embedded.InProcess()); err == nil {
		_, err = embedded.usher.Conn.Subscribe(OpenSeat, embedded.openSeat)
		err = errors.Join(err, embedded.usher.Conn.Flush())
	}
	if err != nil {
		embedded.Close()
		return nil, fmt.Errorf("start the bus: %w", err)
	}
	return embedded, nil
}

// openSeat makes a seat's account when it is first needed, so that the embedded
// server has no limit on keys.
func (s *Server) openSeat(msg *nats.Msg) {
	n, err := strconv.Atoi(string(msg.Data))
	if err == nil {
		err = s.link(Seat(n))
	}
	if err != nil {
		slog.Error("a key's NATS account could not be made", "seat", n, "error", err)
		return
	}
	_ = msg.Respond(nil) // the client connects again
}

func (s *Server) link(seat Seat) error {
	services, err := s.nats.LookupAccount(serviceAccount)
	if err != nil {
		return err
	}
	account, isNew := s.nats.LookupOrRegisterAccount(seat.Account())
	if !isNew {
		return nil
	}
	err = account.AddMappedStreamImport(services, seat.Feed(">"), verdicts)
	for _, topic := range topics {
		err = errors.Join(err, account.AddServiceImport(services, topic.Outside(), seat.sends(topic)))
	}
	return err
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
	if s.usher != nil {
		s.usher.Close()
	}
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
