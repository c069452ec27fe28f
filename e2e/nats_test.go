package e2e

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/config"
	"github.com/interlock-guard/interlock/internal/view"
	"github.com/interlock-guard/interlock/services"
)

const (
	natsPolicy = "tools: { look: { effect: read, risk: low } }"
	natsWait   = time.Minute
)

// natsAddress is a server's address without the services' password.
func natsAddress(withLogin string) string {
	u, _ := url.Parse(withLogin)
	return "nats://" + u.Host
}

// onNATS is a caller's connection.
type onNATS struct {
	*nats.Conn
	t *testing.T
}

// dialNATS tries again after a login that was too slow, as on a busy machine.
func dialNATS(address string, login nats.Option) (conn *nats.Conn, err error) {
	for range 10 {
		conn, err = nats.Connect(address, login, nats.Timeout(natsWait), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
		if err == nil || errors.Is(err, nats.ErrAuthorization) {
			break
		}
	}
	return conn, err
}

func connectNATS(t *testing.T, address string, login nats.Option) onNATS {
	t.Helper()
	conn, err := dialNATS(address, login)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	return onNATS{conn, t}
}

func (tn *tenant) onNATS(as api.Client) onNATS {
	tn.t.Helper()
	return connectNATS(tn.t, natsAddress(instance.Local.NATSURL), nats.Token(as.Key))
}

func structuredEvent(data events.Data) []byte {
	body, _ := json.Marshal(events.Envelope[events.Data]{
		SpecVersion: "1.0", ID: rand.Text(), Source: "test", Type: data.EventType(), Data: data,
		Attributes: events.Attributes{SessionID: "s", UserID: "ana"},
	})
	return body
}

// ask returns the answer's body, which must have the status.
func (c onNATS) ask(status int, msg *nats.Msg) []byte {
	c.t.Helper()
	answer, err := c.RequestMsg(msg, natsWait)
	if err != nil {
		c.t.Fatal(err)
	}
	if got := answer.Header.Get("Nats-Service-Error-Code"); got != strings.TrimPrefix(strconv.Itoa(status), "200") {
		c.t.Fatalf("got status %q, want %d: %s", got, status, answer.Data)
	}
	return answer.Data
}

func (c onNATS) verdict(body []byte) verdict {
	c.t.Helper()
	var e events.Envelope[events.Verdict]
	if err := json.Unmarshal(body, &e); err != nil {
		c.t.Fatal(err)
	}
	equal(c.t, e.Type, events.TypeVerdict)
	return verdict{e.Data, c.t}
}

func (c onNATS) send(data events.Data) verdict {
	c.t.Helper()
	return c.verdict(c.ask(200, &nats.Msg{Subject: "interlock.events.step", Data: structuredEvent(data)}))
}

func (c onNATS) order(status int, subject, body string) []byte {
	c.t.Helper()
	return c.ask(status, &nats.Msg{Subject: subject, Data: []byte(body)})
}

func (c onNATS) listen(subject string) *nats.Subscription {
	c.t.Helper()
	sub, err := c.SubscribeSync(subject)
	if err = errors.Join(err, c.Flush()); err != nil {
		c.t.Fatal(err)
	}
	return sub
}

func (c onNATS) next(sub *nats.Subscription) *nats.Msg {
	c.t.Helper()
	msg, err := sub.NextMsg(natsWait)
	if err != nil {
		c.t.Fatal(err)
	}
	return msg
}

// heard counts what the server has had for a subscription so far.
func (c onNATS) heard(sub *nats.Subscription) int {
	c.t.Helper()
	err := c.Flush()
	n, _, pendingErr := sub.Pending()
	if err = errors.Join(err, pendingErr); err != nil {
		c.t.Fatal(err)
	}
	return n
}

func TestNATSEventsInBothModes(t *testing.T) {
	t.Parallel()
	tn := newTenant(t, natsPolicy)
	c := tn.onNATS(tn.platform)
	c.send(events.Output{Text: "write to li.na@example.com"}).allowed().hasText("write to [EMAIL_ADDRESS]")
	c.send(toolCall("a", "wipe", "{}")).denied(events.CodeUnknownTool)

	byPassword := connectNATS(t, natsAddress(instance.Local.NATSURL), nats.UserInfo("backend", tn.platform.Key))
	byPassword.verdict(byPassword.ask(200, &nats.Msg{Subject: "interlock.events.a.b", Data: []byte(`{"text": "hello"}`), Header: nats.Header{
		"CE-SpecVersion": {"1.0"}, "ce-id": {"1"}, "ce-source": {"test"}, "ce-type": {string(events.TypeMessage)},
		"ce-sessionid": {"two%20words"}, "ce-userid": {"ana"}, "ce-datacontenttype": {"application/json"}, "ce-tenant": {"other"},
	}})).allowed()
	equalList(t, tn.lake("session_id, decision", "session_id != ''"), "s\tallow", "s\tdeny", "two words\tallow")

	c.order(400, "interlock.events.step", `{"specversion": "1.0"}`)
	c.order(413, "interlock.events.step", strings.Repeat(" ", 8<<20+1))
}

func TestNATSEventsWithNoReplyAreJudgedInOrder(t *testing.T) {
	t.Parallel()
	tn := newTenant(t, natsPolicy)
	c := tn.onNATS(tn.platform)
	feed := c.listen("interlock.verdicts.>")
	const calls = 20
	for i := range calls {
		id := strconv.Itoa(i)
		for _, data := range []events.Data{toolCall(id, "look", `{"n": `+id+`}`), events.ToolResult{ActionID: id, Status: events.Succeeded}} {
			if err := c.Publish("interlock.events.step", structuredEvent(data)); err != nil {
				t.Fatal(err)
			}
		}
	}
	for range 2 * calls {
		// A result that overtook its call would be refused.
		msg := c.next(feed)
		c.verdict(msg.Data).allowed()
		equal(t, msg.Subject, "interlock.verdicts.allow")
	}
	equalList(t, tn.lake("session_id", "session_id = 's'"), strings.Fields(strings.Repeat("s ", 2*calls))...)

	tn.session("ana").call("a", "wipe", "{}").denied()
	equal(t, c.next(feed).Subject, "interlock.verdicts.deny")
}

func TestNATSCallersReachNothingElse(t *testing.T) {
	t.Parallel()
	tn, other := newTenant(t, natsPolicy), newTenant(t, natsPolicy)
	c, nosy, responder := tn.onNATS(tn.platform), other.onNATS(other.platform), tn.onNATS(tn.key("ida", api.Responder))
	all, responderHears := nosy.listen(">"), responder.listen(">")
	c.send(events.Message{Text: "hello"}).allowed()
	equal(t, nosy.heard(all)+responder.heard(responderHears), 0)

	inside := connectNATS(t, instance.Local.NATSURL, nats.Name("inside"))
	subject := "probe." + rand.Text()
	probes := inside.listen(subject)
	for _, target := range []string{subject, "interlock.kill.writes"} {
		echo := c.listen(target)
		err := errors.Join(
			c.Publish(target, []byte(`{"reason": "direct"}`)),
			c.PublishRequest("interlock.events.step", target, structuredEvent(events.Message{Text: "hi"})),
		)
		if err != nil {
			t.Fatal(err)
		}
		c.verdict(c.next(echo).Data).allowed() // the reply stays in the caller's account
	}
	equal(t, errors.Is(c.LastError(), nats.ErrPermissionViolation), true)
	equal(t, inside.heard(probes), 0)
	equal(t, len(must(t, tn.admin, api.ListSwitches, api.None{}).Switches), 0)

	if err := errors.Join(responder.Publish("interlock.events.step", structuredEvent(events.Message{Text: "hi"})), responder.Flush()); err != nil {
		t.Fatal(err)
	}
	equal(t, errors.Is(responder.LastError(), nats.ErrPermissionViolation), true)
	for _, key := range []string{"", view.NewSecret(), tn.key("bot", api.Agent).Key, tn.key("ann", api.Analyst).Key} {
		if _, err := dialNATS(natsAddress(instance.Local.NATSURL), nats.Token(key)); !errors.Is(err, nats.ErrAuthorization) {
			t.Fatalf("got %v, want a refusal", err)
		}
	}
}

func TestNATSRevokingEndsAccess(t *testing.T) {
	t.Parallel()
	tn := newTenant(t, natsPolicy)
	key := must(t, tn.admin, api.CreateKey, api.NewKey{Name: "old", Role: api.Platform})
	old, current := tn.onNATS(api.Client{Key: key.Secret}), tn.onNATS(tn.platform)
	all := old.listen(">")
	current.send(events.Message{Text: "hello"}).allowed()
	equal(t, old.next(all).Subject, "interlock.verdicts.allow")

	must(t, tn.admin, api.RevokeKey, api.ByID{ID: key.ID})
	current.send(events.Message{Text: "hello again"}).allowed()
	equal(t, old.heard(all), 0)
	old.ask(401, &nats.Msg{Subject: "interlock.events.step", Data: structuredEvent(events.Message{Text: "hi"})})
	if _, err := dialNATS(natsAddress(instance.Local.NATSURL), nats.Token(key.Secret)); !errors.Is(err, nats.ErrAuthorization) {
		t.Fatalf("got %v, want a refusal", err)
	}
}

func TestNATSKillAndResume(t *testing.T) {
	t.Parallel()
	tn, other := newTenant(t, natsPolicy), newTenant(t, natsPolicy)
	responder, s := tn.onNATS(tn.key("ida", api.Responder)), tn.session("ana")
	const body = `{"target": "look", "reason": "drill"}`
	var flipped struct{ Confirmed []string }
	if err := json.Unmarshal(responder.order(200, "interlock.kill.tool", body), &flipped); err != nil || len(flipped.Confirmed) == 0 {
		t.Fatal(flipped, err)
	}
	responder.order(200, "interlock.kill.tool", body)
	s.call("1", "look", "{}").denied(events.CodeKilled)
	other.session("ana").call("1", "look", "{}").allowed()

	other.onNATS(other.key("joe", api.Responder)).order(404, "interlock.resume.tool", body)
	responder.order(404, "interlock.resume.tool", `{"target": "another"}`)
	s.call("2", "look", "{}").denied(events.CodeKilled)
	responder.order(200, "interlock.resume.tool", body)
	s.call("3", "look", "{}").allowed()

	responder.order(403, "interlock.kill.global", `{"reason": "drill"}`)
	responder.order(400, "interlock.kill.tools", body)
	responder.order(400, "interlock.kill.tool", `{"scope": "user", "target": "ana", "reason": "drill"}`)
	equalList(t, tn.lake("type", "type IN ('interlock.kill.v1', 'interlock.resume.v1')"),
		"interlock.kill.v1", "interlock.kill.v1", "interlock.resume.v1", "interlock.resume.v1")
}

// startNATSCluster runs three servers from the file that `interlock nats-config` prints.
func startNATSCluster(t *testing.T, login bus.Login) (addresses []string) {
	t.Helper()
	accounts, err := bus.ServerConfig(login, 2)
	if err != nil {
		t.Fatal(err)
	}
	var servers []*server.Server
	routes := "nats://127.0.0.1:%d"
	for i := range 3 {
		options := &server.Options{NoSigs: true}
		text := fmt.Sprintf("server_name: n%d\nlisten: \"127.0.0.1:-1\"\njetstream { store_dir: %q }\ncluster { name: test, listen: \"127.0.0.1:-1\" }\n", i, t.TempDir())
		if err := options.ProcessConfigString(text + accounts); err != nil {
			t.Fatal(err)
		}
		if i == 0 {
			// JetStream wants a route on each server, so the first has one to itself.
			options.Cluster.Port = freePort(t)
			routes = fmt.Sprintf(routes, options.Cluster.Port)
		}
		options.Routes, options.JetStreamMaxStore, options.JetStreamMaxMemory = server.RoutesFromStr(routes), 1<<50, 1<<40
		s, err := server.NewServer(options)
		if err != nil {
			t.Fatal(err)
		}
		s.Start()
		t.Cleanup(func() { s.Shutdown(); s.WaitForShutdown() })
		equal(t, s.ReadyForConnections(natsWait), true)
		servers, addresses = append(servers, s), append(addresses, s.ClientURL())
	}
	eventually(t, "the cluster has a leader", func() bool {
		return slices.ContainsFunc(servers, func(s *server.Server) bool { return len(s.JetStreamClusterPeers()) == 3 })
	})
	return addresses
}

func freePort(t *testing.T) int {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

func TestNATSOnACluster(t *testing.T) {
	t.Parallel()
	login := bus.Login{User: "services", Password: rand.Text()}
	addresses := startNATSCluster(t, login)
	cfg := config.Defaults()
	cfg.NATSURL = strings.Replace(addresses[0], "//", "//"+login.User+":"+login.Password+"@", 1)
	cfg.Listen, cfg.AdminKey, cfg.Policy, cfg.RateLimit = "127.0.0.1:0", view.NewSecret(), config.BuiltInPolicy, 20
	run := func(names ...string) *services.Process {
		p, err := services.Run(t.Context(), cfg, names...)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(p.Close)
		return p
	}
	run("control", "toolgate")
	gateway := run("gateway")
	tn := newTenantOf(t, api.Client{URL: gateway.URL, Key: cfg.AdminKey}, natsPolicy)
	c := connectNATS(t, addresses[1], nats.Token(tn.platform.Key))
	responder := connectNATS(t, addresses[2], nats.Token(tn.key("ida", api.Responder).Key))
	feed := c.listen("interlock.verdicts.deny")
	c.send(toolCall("1", "look", "{}")).allowed()
	responder.order(200, "interlock.kill.tenant", `{"reason": "drill"}`)
	c.send(toolCall("2", "look", "{}")).denied(events.CodeKilled)
	c.verdict(c.next(feed).Data).denied(events.CodeKilled)

	answers := c.listen("answers")
	eventually(t, "the rate limit is met", func() bool {
		const burst = 100
		for range burst {
			_ = c.PublishRequest("interlock.events.step", "answers", nil)
		}
		limited := false
		for range burst {
			limited = c.next(answers).Header.Get("Nats-Service-Error-Code") == "429" || limited
		}
		return limited
	})

	gateway.Close()
	cfg.Blocklist = []config.Network{{Prefix: netip.MustParsePrefix("127.0.0.0/8")}}
	run("gateway")
	// It takes a moment until every server knows of the new gateway.
	eventually(t, "the address is refused", func() bool {
		_, err := dialNATS(addresses[0], nats.Token(tn.platform.Key))
		if err == nil {
			t.Fatal("a blocked address could connect")
		}
		return errors.Is(err, nats.ErrAuthorization)
	})
}

func TestNATSTellsACallerWithTheServicesLoginHowToConnect(t *testing.T) {
	t.Parallel()
	tn := newTenant(t, natsPolicy)
	mistaken := connectNATS(t, instance.Local.NATSURL, nats.Token(tn.platform.Key))
	for _, subject := range []string{"interlock.events.output", "interlock.kill.tenant", "interlock.resume.tenant"} {
		contains(t, string(mistaken.order(401, subject, "{}")), "an API key as the token")
	}
	tn.onNATS(tn.platform).send(events.Output{Text: "Hello"}).allowed()
}
