// Command proxy measures the time to the first token of a streamed reply, direct
// and through the chat proxy, against a scripted upstream that answers at once.
package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime/pprof"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/config"
	"github.com/interlock-guard/interlock/internal/engine"
	"github.com/interlock-guard/interlock/scripts/internal/scripted"
	"github.com/interlock-guard/interlock/services"
)

const (
	system   = "You are the support agent of a shoe shop. Answer briefly, and look an order up before you speak of it."
	question = "I ordered a pair of walking boots last week and the tracking page has not changed since Tuesday. Can you tell me where order %d is?"
)

// The first piece holds a whole word, which the proxy need not hold back.
var pieces = []string{"Of course, ", "your parcel left the warehouse on Monday and is with the carrier now. ", "It should reach you within two working days."}

func main() {
	engine.RunChild()
	rounds := flag.Int("n", 200, "requests for each row")
	profile := flag.String("cpuprofile", "", "write a CPU profile to this file")
	flag.Parse()
	if err := run(context.Background(), max(*rounds, 1), *profile); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, rounds int, profile string) error {
	dir, err := os.MkdirTemp("", "interlock-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	// As with a model, the rest comes after the first token: when the client has that.
	goOn := make(chan struct{}, 1)
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		reply := scripted.Say(pieces...)
		reply.Pause = func(chunk int) bool {
			if chunk == 2 {
				select {
				case <-goOn:
				case <-r.Context().Done():
				}
			}
			return true
		}
		reply.Write(w, true)
	}))
	defer upstream.Close()
	cfg := config.Defaults()
	cfg.Data, cfg.Listen, cfg.ChatURL = dir, "127.0.0.1:0", upstream.URL+"/v1"
	instance, err := services.Up(ctx, cfg, os.Stderr)
	if err != nil {
		return err
	}
	defer instance.Close()
	admin := api.Client{URL: instance.URL, Key: instance.Local.AdminKey}
	key, err := api.CreateKey.Call(ctx, admin, api.NewKey{Name: "bench", Role: api.Agent, Tenant: "bench", User: "ana"})
	if err != nil {
		return err
	}
	if profile != "" {
		file, err := os.Create(profile)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	b := bench{direct: upstream.URL, guarded: instance.URL, key: key.Secret, goOn: goOn, rounds: rounds}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "earlier messages\thistory\tsession\tdirect p50\tguarded p50\tadded p50\tguarded p99")
	for _, r := range []row{{1, false, false}, {1, false, true}, {101, true, false}, {101, true, true}, {101, false, false}} {
		direct, guarded, err := b.measure(ctx, r)
		if err != nil {
			return err
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", r, ms(at(direct, 50)), ms(at(guarded, 50)), ms(at(guarded, 50)-at(direct, 50)), ms(at(guarded, 99)))
	}
	return table.Flush()
}

func at(times []time.Duration, percent int) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)*percent/100]
}

func ms(d time.Duration) string { return fmt.Sprintf("%.2f ms", d.Seconds()*1000) }

// row is a kind of request. Its earlier messages begin with the system prompt.
type row struct {
	earlier int
	// seen means that the history grew through the proxy, and named that the request has Interlock-Session.
	seen, named bool
}

func (r row) String() string {
	return fmt.Sprintf("%d\t%s\t%s", r.earlier, map[bool]string{true: "resent", false: "new"}[r.seen], map[bool]string{true: "named", false: "found"}[r.named])
}

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

type bench struct {
	direct, guarded, key string
	goOn                 chan<- struct{}
	rounds, asked        int
}

func (b *bench) question() message {
	b.asked++
	return message{"user", fmt.Sprintf(question, b.asked)}
}

// history makes a conversation, and gives the session's name, if it has one.
func (b *bench) history(ctx context.Context, r row) (messages []message, session string, err error) {
	if r.named {
		session = "bench-" + strconv.Itoa(b.asked)
	}
	for messages = []message{{"system", system}}; len(messages) < r.earlier && err == nil; {
		reply := strings.Join(pieces, "")
		if messages = append(messages, b.question()); r.seen {
			_, err = b.ask(ctx, b.guarded, session, messages)
		} else {
			reply += fmt.Sprintf(" That is order %d.", b.asked) // no two are alike
		}
		messages = append(messages, message{"assistant", reply})
	}
	return messages, session, err
}

// measure sends each request both ways. Each has a question that is new.
func (b *bench) measure(ctx context.Context, r row) (direct, guarded []time.Duration, err error) {
	var history []message
	var session string
	for round := range b.rounds {
		if round == 0 || !r.seen {
			if history, session, err = b.history(ctx, r); err != nil {
				return nil, nil, err
			}
		}
		messages := append(slices.Clip(history), b.question())
		d, directErr := b.ask(ctx, b.direct, session, messages)
		g, guardedErr := b.ask(ctx, b.guarded, session, messages)
		if err := errors.Join(directErr, guardedErr); err != nil {
			return nil, nil, err
		}
		direct, guarded = append(direct, d), append(guarded, g)
	}
	return direct, guarded, nil
}

// ask returns the time until the first text of the reply.
func (b *bench) ask(ctx context.Context, base, session string, messages []message) (first time.Duration, err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	body, _ := json.Marshal(map[string]any{"model": "scripted", "stream": true, "messages": messages})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, base+"/v1/chat/completions", bytes.NewReader(body))
	if err != nil {
		return 0, err
	}
	request.Header.Set("Authorization", "Bearer "+b.key)
	request.Header.Set("Interlock-Session", session)
	start := time.Now()
	answer, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err
	}
	defer answer.Body.Close()
	whole := false
	for lines := bufio.NewScanner(answer.Body); lines.Scan(); {
		if first == 0 && bytes.Contains(lines.Bytes(), []byte(`"content":"Of`)) {
			first = time.Since(start)
			b.goOn <- struct{}{}
		}
		whole = whole || bytes.Contains(lines.Bytes(), []byte(`"finish_reason":"stop"`))
	}
	if first == 0 || !whole {
		return 0, fmt.Errorf("%s gave no whole reply: %s", base, answer.Status)
	}
	return first, nil
}
