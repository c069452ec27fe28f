//go:build linux

package main

import (
	"context"
	cryptorand "crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/services"
)

// lines returns those of its log that hold some words.
func (p *process) lines(words string) []string {
	text, _ := os.ReadFile(p.logFile()) // there is none before its start
	return slices.DeleteFunc(strings.Split(string(text), "\n"), func(line string) bool { return !strings.Contains(line, words) })
}

// refusals reports a subject that a server has denied to a service.
func refusals(dir string) error {
	for i := range servers {
		server := process{dir: dir, name: fmt.Sprint("nats-", i)}
		if lines := server.lines(" Violation"); len(lines) > 0 {
			return fmt.Errorf("deploy/nats/accounts.conf lacks a permission: %s", lines[0])
		}
	}
	return nil
}

// watchRefusals ends the run at the first, which would else show only as a timeout.
func watchRefusals(ctx context.Context, dir string, end context.CancelCauseFunc) {
	for sleep(ctx, time.Second) {
		if err := refusals(dir); err != nil {
			end(err)
		}
	}
}

var pathParameter = regexp.MustCompile(`\{\w+\}`)

// tour uses what the load does not, so that a missing permission shows: every
// route, an erasure and the door on NATS.
func (t *trial) tour(ctx context.Context) error {
	shop := t.load.tenants[0]
	t.load.chat(shop, "tour", "tour").send(ctx, events.Message{Text: "Hello."})
	for _, spec := range api.Specs() {
		if !slices.Contains(services.Names(), spec.Service) {
			continue
		}
		method, path, _ := strings.Cut(pathParameter.ReplaceAllString(spec.Pattern, "tour"), " ")
		err := eventually(ctx, spec.Pattern, func(ctx context.Context) error {
			request, err := http.NewRequestWithContext(ctx, method, t.load.gateway()+path+"?tenant="+shop.name, nil)
			if err != nil {
				return err
			}
			request.Header.Set("Authorization", "Bearer "+t.load.adminKey)
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				return err
			}
			defer response.Body.Close()
			body, err := io.ReadAll(response.Body)
			if response.StatusCode >= http.StatusInternalServerError {
				return errors.New(string(body))
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	if _, err := ask(ctx, t.load, t.load.adminKey, shop.name, api.Erase, api.Erasure{User: "tour", Reason: "tour"}); err != nil {
		return err
	}
	return eventually(ctx, "no verdict over NATS", func(context.Context) error { return t.overNATS(shop) })
}

func (t *trial) overNATS(shop *tenant) error {
	conn, err := nats.Connect("tls://"+t.addresses[0], nats.Token(shop.platform))
	if err != nil {
		return err
	}
	defer conn.Close()
	feed, err := conn.SubscribeSync("interlock.verdicts.>")
	if err != nil {
		return err
	}
	id := cryptorand.Text()
	event, err := json.Marshal(events.Envelope[events.Output]{
		SpecVersion: "1.0", ID: id, Source: "tour", Type: events.TypeOutput,
		Attributes: events.Attributes{SessionID: "nats", UserID: "nats"}, Data: events.Output{Text: "Hello."},
	})
	if err != nil {
		return err
	}
	answer, err := conn.Request("interlock.events.output", event, 5*time.Second)
	if err != nil {
		return err
	}
	var verdict events.Envelope[events.Verdict]
	if json.Unmarshal(answer.Data, &verdict) != nil || !verdict.Data.Allowed() {
		return errors.New(string(answer.Data))
	}
	t.load.books.heard(id, verdict.Data)
	_, err = feed.NextMsg(5 * time.Second)
	return err
}

// rights are subjects, with the only services that may publish or hear them.
var rights = []struct {
	hear    bool
	subject string
	only    []string
}{
	{false, "control.act", []string{"control", "gateway"}},
	{false, "control.checkpoint.x", []string{"audit"}},
	{false, "control.signing-keys", []string{"audit"}},
	{false, "audit.watermark", []string{"audit"}},
	{false, "log.0.guard", []string{"toolgate", "history"}},
	{false, "log.0.fence", []string{"control", "audit"}},
	{false, "steps.toolgate", []string{"gateway"}},
	{false, "api.control.POST_v1_keys", []string{"gateway", "console"}},
	{false, "$JS.API.CONSUMER.MSG.NEXT.STEPS.intent", []string{"intent"}},
	{false, "$JS.API.STREAM.PURGE.LOG_0", []string{"audit"}},
	{false, "$JS.API.STREAM.MSG.DELETE.VAULT", []string{"control"}},
	{false, "$JS.API.STREAM.MSG.DELETE.LOG_0", nil},
	{false, "$JS.API.STREAM.UPDATE.LOG_0", nil},
	{false, "$JS.API.STREAM.DELETE.CONTROL", nil},
	{false, "$JS.API.CONSUMER.CREATE.STEPS.x", nil},
	{true, "_INBOX.gateway.x", []string{"gateway"}},
	{true, "$SYS.REQ.USER.AUTH", []string{"gateway"}},
	{true, "api.control.x", []string{"control"}},
	{true, "steps.intent", nil},
}

// checkRights comes last, since what is rightly let through leaves nonsense on the streams.
func (t *trial) checkRights() error {
	var errs []error
	for _, service := range services.Names() {
		for _, right := range rights {
			conn, err := nats.Connect(t.secret(service+"/nats_url"), nats.Timeout(patience), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
			if err != nil {
				return err
			}
			if right.hear {
				_, err = conn.SubscribeSync(right.subject)
			} else {
				err = conn.Publish(right.subject, []byte("x"))
			}
			// A refusal comes before the answer to a ping.
			errs = append(errs, err, conn.FlushTimeout(patience))
			if refused := errors.Is(conn.LastError(), nats.ErrPermissionViolation); refused == slices.Contains(right.only, service) {
				errs = append(errs, fmt.Errorf("the user %s and the subject %s: refused is %v", service, right.subject, refused))
			}
			conn.Close()
		}
	}
	return errors.Join(errs...)
}
