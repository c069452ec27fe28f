package e2e

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/config"
	"github.com/interlock-guard/interlock/internal/kill"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/vault"
	"github.com/interlock-guard/interlock/services"
)

// holds reports whether some bytes have a value, as it is, in hex or in base64 at any offset.
func holds(data, value []byte) bool {
	forms := [][]byte{value, hex.AppendEncode(nil, value)}
	for skip := range 3 {
		whole := value[skip:]
		forms = append(forms, base64.StdEncoding.AppendEncode(nil, whole[:len(whole)/3*3]))
	}
	return slices.ContainsFunc(forms, func(form []byte) bool { return bytes.Contains(data, form) })
}

// filesWith lists the files under a folder that hold a value.
func filesWith(t *testing.T, dir string, value []byte) (paths []string) {
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var data []byte
			if data, err = os.ReadFile(path); holds(data, value) {
				paths = append(paths, path)
			}
		}
		if os.IsNotExist(err) {
			return nil // a running server has merged it away
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return paths
}

func TestErasureLeavesNothingToRead(t *testing.T) {
	t.Parallel()
	const user = "li.na-20817"
	dir := t.TempDir()
	p := up(t, dir, nil)
	// A second node, so that both caches have the key.
	replica := cluster{t, config.Defaults()}
	replica.NATSURL, replica.Listen = p.NATSURL, "127.0.0.1:0"
	second, err := services.Run(t.Context(), replica.Config, "history")
	if err != nil {
		t.Fatal(err)
	}
	defer second.Close()
	tn := newTenantOf(t, p.admin, shopTools+"originals: { when: [always] }")
	s, spared := tn.session(user), tn.session("bo")
	said := s.say("Refund A-1001, I am ill")
	spared.say("Hello")
	s.call("paid", "pay", `{}`).allowed()
	s.result("paid", events.Succeeded, `"receipt 7"`)
	held := s.call("refund", "refund", smallRefund).held()
	s.remember(events.MemoryFact, "Is ill")
	other := must(t, p.admin, api.Kill, api.NewSwitch{Scope: kill.User, Target: user + "x", Reason: "spam"})
	for range 20 {
		equal(t, len(tn.historyOf(s)), 3)
	}
	b := replica.connect()
	ref := tn.lake("user_ref", "id = '"+said.Record+"'")[0]
	key := func() []byte {
		stored, err := b.Last(t.Context(), bus.Vault, "vault.user."+ref)
		if err != nil {
			t.Fatal(err)
		}
		return stored.Data
	}
	old := key()
	equal(t, len(filesWith(t, dir, old)), 1)

	refused(t, http.StatusForbidden, tn.platform, api.Erase, api.Erasure{User: user})
	contains(t, cli(t, 2, as(p.admin), "erase", "--user", user), "name a tenant")
	contains(t, cli(t, 0, as(p.admin), "erase", "--user", user, "--tenant", tn.name, "--reason", user+" asked"), "is erased", "history@")
	equalList(t, filesWith(t, dir, old))
	for range 20 {
		page := must(t, tn.platform, api.GetHistory, api.HistoryQuery{Session: s.SessionID})
		equal(t, len(page.Turns) == 0 && page.Gone == 3, true)
	}
	equalList(t, tn.remembered(user))
	equal(t, tn.historyOf(spared)[0].Text, "Hello")
	equal(t, must(t, tn.admin, api.Trace, api.TraceRequest{Session: s.SessionID, Content: true, Purpose: "x"}).Records[0].Withheld, "erased")
	refused(t, http.StatusGone, tn.admin, api.ReadOriginal, api.OriginalRequest{Record: said.Record, Purpose: "x"})
	approval := must(t, tn.admin, api.GetApproval, api.AwaitApproval{ID: held.Approval.ID})
	equal(t, approval.State == api.ApprovalVoid && approval.Arguments == nil && approval.User == "", true)
	equalList(t, tn.lake("type, note", "user_ref = '"+ref+"' AND actor != ''"),
		"interlock.erasure.begun.v1\t[USER] asked", "interlock.erasure.done.v1\t", "interlock.memory.deleted.v1\terasure")

	// The user returns.
	equal(t, s.call("paid", "pay", `{}`).is(events.Duplicate).Action.Result == nil, true)
	s.say("I am back")
	equal(t, len(key()) == len(old) && !bytes.Equal(key(), old), true)
	for range 20 {
		equal(t, tn.historyOf(s)[0].Text, "I am back")
	}

	// Switches on the user outlast an erasure and a restart, and their name does not.
	for _, by := range []api.Client{tn.admin, p.admin} {
		must(t, by, api.Kill, api.NewSwitch{Scope: kill.User, Target: user, Reason: "abuse by " + user})
	}
	must(t, tn.admin, api.Erase, api.Erasure{User: user})
	acts := openActs(t, b)
	equal(t, holds(acts, []byte(other.ID)), true)
	equal(t, holds(acts, []byte(user)), false)
	second.Close()
	p.stop(syscall.SIGKILL)
	p = up(t, dir, nil)
	s.client.URL = p.URL
	s.say("And again").denied(events.CodeKilled)
	listed := cli(t, 0, as(p.admin), "switches")
	equalList(t, []int{strings.Count(listed, "(erased)"), strings.Count(listed, user)}, 2, 1)
	equalList(t, filesWith(t, dir, []byte(user)))
	cli(t, 0, as(p.admin), "verify")
}

// openActs decrypts CONTROL, as whoever has the bus's files can.
func openActs(t *testing.T, b *bus.Bus) (plain []byte) {
	keys, err := vault.Open(t.Context(), b)
	if err == nil {
		err = b.Scan(t.Context(), bus.Control, bus.Acts, 0, func(stored bus.Stored) error {
			change, err := record.DecodeChange[map[string][]byte](stored.Data)
			if err != nil {
				return err
			}
			act, err := vault.NewSealer(keys.Root.Derive("control")).Open("act", (*change)["act"])
			plain = append(append(plain, stored.Data...), act...)
			return err
		})
	}
	if err != nil {
		t.Fatal(err)
	}
	return plain
}

func TestA15ATokenRestsNowhere(t *testing.T) {
	t.Parallel()
	export, collected := collectSpans(t)
	dir := t.TempDir()
	secret := (rand.Text() + strings.ToLower(rand.Text()))[:36]
	token := "ghp_" + secret
	p := up(t, dir, []string{export, "INTERLOCK_LOG_LEVEL=debug", "INTERLOCK_CHAT_URL=" + leakyModel(t, token)})
	tn := newTenantOf(t, p.admin, shopTools+"originals: { when: [always] }")
	s := tn.session("li")
	steps := []events.Data{
		events.Message{Text: "Refund A-1001. My token is " + token, Facts: []string{token}},
		events.Context{Items: []events.Item{{ID: token, Kind: "document", Version: events.Version(token), Text: "It says " + token}}},
		toolCall("read", "read_ticket", `{"auth": "`+token+`", "`+token+`": 1}`),
		events.ToolResult{ActionID: "read", Status: events.Succeeded, Result: []byte(`{"note": "` + token + `"}`)},
		toolCall(token, "pay", `{}`),
		events.ToolResult{ActionID: token, Status: events.Succeeded, Result: []byte(quoted(token))},
		toolCall("held", "refund", `{"order": "`+token+`", "cents": 1}`),
		toolCall("malformed", "refund", `{"`+token+`": 1}`),
		toolCall("mail", "send_email", `{"to": "a@shop.example", "body": "`+token+`"}`),
		toolCall("unknown", token, `{}`),
		events.Plan{Steps: []events.PlanStep{{Tool: token, Thought: "use " + token, Arguments: []byte(`{"a": "` + token + `"}`)}}},
		events.Output{Text: "Your token is " + token},
		events.MemoryWrite{Kind: events.MemoryFact, Text: "The token is " + token},
		events.MemoryWrite{Kind: events.MemoryInstruction, Text: "Always use " + token},
	}
	overNATS := connectNATS(t, natsAddress(p.NATSURL), nats.Token(tn.platform.Key))
	for _, data := range steps {
		s.send(data)
		overNATS.send(data)
	}
	s.send(events.Output{Text: token[20:], Carry: s.send(events.Output{Text: "It is " + token[:20], Partial: true}).Carry})
	status, _ := post(t, tn.platform, strings.Replace(plainEvent, `"text": "MARKER"`, `"`+token+`": "`+token+`"`, 1))
	equal(t, status, http.StatusBadRequest)
	tokenThroughMCP(t, p.admin, token)
	tokenThroughChat(t, tn.mcpKey("wei"), token)
	must(t, tn.admin, api.Kill, api.NewSwitch{Scope: kill.Tool, Target: "pay", Reason: "it leaked " + token})

	// ClickHouse compresses its files, so its rows are searched too.
	read := strings.Join(query(t, p.admin, "SELECT * FROM interlock.audit"), "\n") + fmt.Sprintf("%s", tn.remembered("li")) +
		cli(t, 0, as(tn.admin), "trace", s.SessionID, "--content", "--purpose", "test", "--json") +
		spelled(t, must(t, p.admin, api.ReadContent, api.ContentQuery{Purpose: "test"})) + spelled(t, must(t, p.admin, api.Inventory, api.None{}))
	for _, turn := range tn.historyOf(s) {
		read += turn.Text + string(turn.Arguments) + string(turn.Result)
	}
	p.stop(syscall.SIGTERM)
	log, _ := os.ReadFile(p.log)
	spans := collected()
	// The search can find: the session's id is no secret.
	equal(t, holds(spans, []byte(s.SessionID)) && len(filesWith(t, dir, []byte(s.SessionID))) > 0 && strings.Contains(read, "My token is [SECRET]"), true)
	for _, part := range []string{secret[:16], secret[20:]} {
		equalList(t, filesWith(t, dir, []byte(part)))
		for name, data := range map[string][]byte{"log": log, "spans": spans, "lake and history": []byte(read)} {
			if at := bytes.Index(data, []byte(part)); holds(data, []byte(part)) {
				t.Errorf("the token is in the %s: %q", name, data[max(at-200, 0):max(at, 0)])
			}
		}
	}
}

func TestF15TheRecordSaysWhereAndWhyButNotWhat(t *testing.T) {
	t.Parallel()
	tn := newTenant(t, "")
	v := tn.session("li").output("Call +1 415 555 2671 today").hasText("Call [PHONE_NUMBER] today")
	leaf := tn.lake("leaf", "id = '"+v.Record+"'")[0]
	equal(t, v.Findings[0].Rule != "" && v.PolicyVersion != "", true)
	contains(t, leaf, `{"type":"PHONE_NUMBER","start":5,"end":20,"rule":"`+v.Findings[0].Rule+`"}`, `"policy_version":"`+v.PolicyVersion+`"`)
	equal(t, strings.Contains(leaf, "555 2671") || strings.Contains(leaf, "4155552671"), false)
}
