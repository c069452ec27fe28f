package e2e

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
)

func TestInstalledBinaryRunsTheDemoInAnyFolder(t *testing.T) {
	t.Parallel()
	contains(t, cli(t, 0, nil, "demo"), "scripted", "The shop has made 1 refund(s)", "[CREDIT_CARD]", "Verified")
}

// childrenOf lists the running processes whose parent has this id.
func childrenOf(pid int) []string {
	var children []string
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		text, _ := os.ReadFile(list)
		children = append(children, strings.Fields(string(text))...)
	}
	return children
}

func TestSIGKILLUnderLoadLosesNothing(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	p := up(t, dir, nil)
	tn := newTenantOf(t, p.admin, shopTools)
	var mu sync.Mutex
	received := map[string]bool{}
	var released []events.ToolCall
	for range 2 {
		engines, enough := childrenOf(p.Process.Pid), len(received)+600
		var clients sync.WaitGroup
		for range 24 {
			s := tn.session("u")
			s.client.URL, s.client.Attempts = p.URL, 1
			clients.Go(func() {
				for i := 0; ; i++ {
					payment := toolCall(rand.Text(), "pay", `{"to": "`+rand.Text()+`"}`)
					v, err := s.client.SendAs(t.Context(), rand.Text(), s.Attributes, []events.Data{events.Message{Text: "hello"}, payment, events.Output{Text: "done"}}[i%3])
					if err != nil {
						return
					}
					mu.Lock()
					if received[v.Record] = true; v.Action != nil && v.Allowed() {
						released = append(released, payment)
					}
					mu.Unlock()
				}
			})
		}
		eventually(t, "there is load", func() bool {
			mu.Lock()
			defer mu.Unlock()
			return len(received) > enough
		})
		p.stop(syscall.SIGKILL)
		clients.Wait()
		if _, err := os.Stat("/proc/self/task"); err == nil {
			equal(t, len(engines), 1)
			eventually(t, "ClickHouse has ended", func() bool {
				status, err := os.ReadFile("/proc/" + engines[0] + "/status")
				return err != nil || bytes.Contains(status, []byte("zombie"))
			})
		}
		p = up(t, dir, nil)
	}

	rows := map[string]int{}
	for _, id := range query(t, p.admin, "SELECT id FROM interlock.audit") {
		rows[id]++
	}
	for id := range received {
		if rows[id] != 1 {
			t.Fatalf("the verdict %s is in the lake %d times", id, rows[id])
		}
	}
	cli(t, 0, []string{"INTERLOCK_DATA=" + dir}, "verify")
	tn.platform.URL = p.URL
	s := tn.session("u")
	for _, payment := range released[len(released)-30:] {
		s.send(payment).is(events.Duplicate)
	}
}

func get(t *testing.T, url string) string {
	t.Helper()
	response, err := http.Get(url)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", string(body))
}

func TestUpFromTheCommandLine(t *testing.T) {
	t.Parallel()
	export, collected := collectSpans(t)
	dir, policy := t.TempDir(), writeFile(t, "policy.yaml", "version: 1"+shopTools)
	p := up(t, dir, []string{export}, "--policy", policy)
	local := []string{"INTERLOCK_DATA=" + dir}
	info, _ := os.Stat(filepath.Join(dir, "local.json"))
	equal(t, info.Mode().Perm(), 0o600)
	contains(t, get(t, p.URL+"/healthz")+get(t, p.URL+"/readyz"), "200 ok", "200 ready")
	if conn, err := nats.Connect(p.NATSURL[strings.LastIndex(p.NATSURL, "@")+1:]); err == nil {
		conn.Close()
		t.Fatal("the bus takes a client with no credentials")
	}

	key := strings.TrimSpace(cli(t, 0, local, "key", "create", "--name", "backend", "--role", "platform", "--tenant", "acme"))
	s := (&tenant{t: t, platform: api.Client{URL: p.URL, Key: key}}).session("u")
	s.Traceparent = "00-" + strings.Repeat("7e", 16) + "-b7ad6b7169203331-01"
	held := s.call("r", "refund", smallRefund).held()
	contains(t, cli(t, 0, local, "approvals", "list"), held.Approval.ID, "A-1001")
	contains(t, cli(t, 0, local, "approvals", "show", held.Approval.ID), "CANNOT be undone", "order = A-1001")
	contains(t, cli(t, 0, local, "approvals", "approve", held.Approval.ID, "--json"), `"state": "approved"`)
	s.call("r", "refund", smallRefund).allowed()
	contains(t, cli(t, 2, local, "approvals", "reject", held.Approval.ID), "is used")
	contains(t, get(t, p.URL+"/metrics"), `interlock_verdict_duration_seconds_count{decision="allow",type="interlock.tool.call.v1"} 1`)
	eventually(t, "the lake has the calls", func() bool {
		return cli(t, 0, local, "query", "SELECT decision, tool FROM interlock.audit WHERE decision != '' ORDER BY seq") == "require_approval\trefund\nallow\trefund\n"
	})

	contains(t, cli(t, 2, nil, "up", "--data", dir, "--listen", "127.0.0.1:0"), "already in use", dir)
	s.say("the first instance is unharmed").allowed()
	cli(t, 0, local, "key", "list")

	// A restart keeps the keys, and the policy that was applied since the last start.
	cli(t, 0, local, "policy", "apply", writeFile(t, "next.yaml", "version: 1\ntools: { ping: { effect: read, risk: low } }"))
	p.stop(syscall.SIGTERM)
	equal(t, p.ProcessState.ExitCode(), 0)
	spans := collected()
	// Three events went through the gateway and a service, all in the caller's trace.
	if bytes.Count(spans, bytes.Repeat([]byte{0x7e}, 16)) != 6 || !bytes.Contains(spans, []byte("toolgate")) {
		t.Fatalf("the spans are %q", spans)
	}
	s.client.URL = up(t, dir, nil, "--policy", policy).URL
	equalList(t, s.say("hello").Tools, "ping")
}

func TestGatewayLimitsAndBlocks(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	p := up(t, dir, []string{"INTERLOCK_RATE_LIMIT=3", "INTERLOCK_BLOCKLIST=192.0.2.0/24, 127.0.0.9"})
	tn := newTenantOf(t, p.admin, "")
	eventually(t, "the key is limited", func() bool {
		status, _ := post(t, tn.platform, plainEvent)
		return status == http.StatusTooManyRequests
	})
	eventually(t, "the key is served again", func() bool {
		status, _ := post(t, tn.platform, plainEvent)
		return status == http.StatusOK
	})
	p.stop(syscall.SIGTERM)
	tn.platform.URL = up(t, dir, []string{"INTERLOCK_BLOCKLIST=127.0.0.0/8"}).URL
	status, answer := post(t, tn.platform, plainEvent, "X-Forwarded-For", "192.0.2.1")
	contains(t, fmt.Sprint(status, answer), "403", "blocked")
}

func TestCommandsSayWhatIsWrong(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	contains(t, cli(t, 2, nil, "up", "--listen", taken.Addr().String()), taken.Addr().String(), "already in use", "--listen")
	contains(t, cli(t, 2, []string{"INTERLOCK_RATE_LIMIT=fast"}, "up"), "INTERLOCK_RATE_LIMIT")
	contains(t, cli(t, 1, nil, "up", "--policy", writeFile(t, "p.yaml", "version: 1\ntoools: {}")), `p.yaml:2`, `did you mean "tools"`)
	contains(t, cli(t, 2, nil, "run", "toolgate"), "INTERLOCK_NATS_URL")
	contains(t, cli(t, 2, nil, "run", "gate"), "toolgate")
	contains(t, cli(t, 2, nil, "key", "list"), "interlock up", "INTERLOCK_URL")
	cli(t, 2, nil, "verify")

	newer := filepath.Dir(writeFile(t, "format", "99\n"))
	contains(t, cli(t, 2, nil, "up", "--data", newer), "newer release")
}

func TestPolicyCommands(t *testing.T) {
	t.Parallel()
	policy := writeFile(t, "policy.yaml", "version: 1"+shopTools)
	contains(t, cli(t, 0, nil, "policy", "check", policy), "tools.pay: has side effects but no targets", "is valid")
	cli(t, 1, nil, "policy", "check", "--strict", policy)
	cases := "cases:\n  - name: sql\n    steps:\n      - call: { tool: run_sql }\n        expect: "
	contains(t, cli(t, 0, nil, "policy", "test", "--policy", policy, writeFile(t, "t.yaml", cases+"deny")), "1 of 1")
	contains(t, cli(t, 1, nil, "policy", "test", "--policy", policy, writeFile(t, "t.yaml", cases+"allow")), "t.yaml:4", "expected allow, got deny")
}
