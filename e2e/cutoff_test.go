package e2e

import (
	"crypto/rand"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/bus/bustest"
	"github.com/interlock-guard/interlock/internal/config"
	"github.com/interlock-guard/interlock/internal/kill"
	"github.com/interlock-guard/interlock/services"
)

// cluster is a bus of the test's own, for nodes that share nothing else.
type cluster struct {
	t *testing.T
	config.Config
}

func newCluster(t *testing.T, set func(*config.Config)) cluster {
	c := cluster{t, config.Defaults()}
	c.AdminKey, c.Listen, c.Data = rand.Text(), "127.0.0.1:0", t.TempDir()
	if set != nil {
		set(&c.Config)
	}
	c.NATSURL = bustest.Start(t, bus.Sizing{LogBytes: c.LogBytes}).URL()
	return c
}

// run starts a node until the test ends, and returns the instance's admin at its address.
func (c cluster) run(names ...string) api.Client {
	p, err := services.Run(c.t.Context(), c.Config, names...)
	if err != nil {
		c.t.Fatal(err)
	}
	c.t.Cleanup(p.Close)
	return api.Client{URL: p.URL, Key: c.AdminKey}
}

// link is a loopback proxy to one of the test's servers, which can be cut.
type link struct {
	URL string

	mu    sync.Mutex
	down  bool
	conns []net.Conn
}

func newLink(t *testing.T, to string) *link {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	u, _ := url.Parse(to)
	target := u.Host
	u.Host = listener.Addr().String()
	l := &link{URL: u.String()}
	t.Cleanup(func() {
		listener.Close()
		l.cut(true)
	})
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			l.join(near, target)
		}
	}()
	return l
}

func (l *link) join(near net.Conn, target string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.down {
		near.Close()
		return
	}
	far, err := net.Dial("tcp", target)
	if err != nil {
		near.Close()
		return
	}
	l.conns = append(l.conns, near, far)
	for to, from := range map[net.Conn]net.Conn{near: far, far: near} {
		go func() {
			_, _ = io.Copy(to, from)
			to.Close()
		}()
	}
}

func (l *link) cut(down bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, conn := range l.conns {
		conn.Close()
	}
	l.down, l.conns = down, nil
}

// statusOf sends an event once, and returns the status of its problem, or 0 and the verdict.
func (s *session) statusOf(data events.Data) (int, verdict) {
	once := *s.client
	once.Attempts = 1
	v, err := once.SendAs(s.t.Context(), rand.Text(), s.Attributes, data)
	if err != nil && api.StatusOf(err) == 0 {
		s.t.Fatal(err)
	}
	return api.StatusOf(err), verdict{v, s.t}
}

func TestF16AGateThatIsCutOffIsNamedAndRefuses(t *testing.T) {
	t.Parallel()
	near := newCluster(t, nil)
	tn := newTenantOf(t, near.run("gateway", "control"), killTools)
	far, wire := near, newLink(t, near.NATSURL)
	far.NATSURL = wire.URL
	s := tn.session("li")
	s.AgentID, s.client.URL = "rogue", far.run("gateway", "toolgate").URL
	s.call("before", "pay", `{"n": 1}`).allowed()

	wire.cut(true)
	on := tn.kill(kill.Agent, "rogue")
	isGate := func(name string) bool { return strings.HasPrefix(name, "toolgate@") }
	equal(t, slices.ContainsFunc(on.Missing, isGate), true)
	equal(t, slices.ContainsFunc(on.Confirmed, isGate), false)
	// A read has no fence, so only the lease can stop it.
	status, _ := s.statusOf(toolCall("cut off", "look", `{}`))
	equal(t, status, http.StatusServiceUnavailable)

	wire.cut(false)
	var first verdict
	eventually(t, "the gate is back", func() bool {
		status, first = s.statusOf(toolCall(rand.Text(), "look", `{}`))
		return status == 0
	})
	first.denied(events.CodeKilled)
	s.AgentID = "honest"
	s.call("after", "pay", `{"n": 2}`).allowed()
}

// The gate has read the switches, and waits for its look-up while the kill is confirmed.
func TestAPausedGateCannotCommitPastAKill(t *testing.T) {
	t.Parallel()
	paused, resume := make(chan bool), make(chan bool)
	orders := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		paused <- true
		<-resume
		_, _ = io.WriteString(w, "{}")
	}))
	defer orders.Close()
	c := newCluster(t, nil)
	c.run("toolgate")
	tn := newTenantOf(t, c.run("gateway", "control"), `tools: { pay: { effect: write, risk: low, lookup: { url: "`+orders.URL+`" } } }`)
	payDuring := func(user string) verdict {
		var killing sync.WaitGroup
		defer killing.Wait()
		killing.Go(func() {
			<-paused
			defer func() { resume <- true }()
			if _, err := api.Kill.Call(t.Context(), tn.admin, api.NewSwitch{Scope: kill.User, Target: "li", Reason: "a test"}); err != nil {
				t.Error(err)
			}
		})
		return tn.session(user).call("p", "pay", `{}`)
	}
	payDuring("li").denied(events.CodeKilled)
	payDuring("bo").allowed()
}
