// Command mcp times calls of an MCP tool, direct and through Interlock, on stdio
// and on Streamable HTTP. Interlock is the built binary, with its usual syncing.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/datadir"
)

func main() {
	calls := flag.Int("calls", 1000, "calls of each kind on each way")
	binary := flag.String("interlock", "", "the binary to time, in place of a new build")
	serve := flag.Bool("serve", false, "be the server, on stdio")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	var err error
	if *serve {
		err = newServer().Run(ctx, &mcp.StdioTransport{})
	} else {
		err = run(ctx, *binary, max(*calls, 1))
	}
	if stop(); err != nil && !*serve {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, binary string, calls int) error {
	dir, err := os.MkdirTemp("", "interlock-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	remote := httptest.NewServer(newHandler())
	defer remote.Config.Close()
	if binary == "" {
		binary = filepath.Join(dir, "interlock")
		if said, err := exec.CommandContext(ctx, "go", "build", "-o", binary, "github.com/interlock-guard/interlock/cmd/interlock").CombinedOutput(); err != nil {
			return fmt.Errorf("build: %w: %s", err, said)
		}
	}
	policy := filepath.Join(dir, "policy.yaml")
	if err := os.WriteFile(policy, []byte(policyFor(remote.URL)), 0o600); err != nil {
		return err
	}
	agent, stop, err := up(ctx, binary, policy, filepath.Join(dir, "data"))
	if err != nil {
		return err
	}
	defer stop()
	self, err := os.Executable()
	if err != nil {
		return err
	}
	relay := exec.Command(binary, "mcp", "--", self, "-serve")
	relay.Env, relay.Stderr = append(os.Environ(), "INTERLOCK_URL="+agent.URL, "INTERLOCK_KEY="+agent.Key), os.Stderr

	fmt.Printf("%-6s %-12s %11s %11s %11s %12s\n", "", "", "direct p50", "guarded p50", "added", "guarded p99")
	return errors.Join(
		compare(ctx, "stdio", calls, &mcp.CommandTransport{Command: exec.Command(self, "-serve")}, &mcp.CommandTransport{Command: relay}),
		compare(ctx, "http", calls, &mcp.StreamableClientTransport{Endpoint: remote.URL},
			&mcp.StreamableClientTransport{Endpoint: agent.URL + "/mcp/remote", HTTPClient: &http.Client{Transport: bearer(agent.Key)}}),
	)
}

// up starts an instance, and gives an agent key of it.
func up(ctx context.Context, binary, policy, data string) (agent api.Client, stop func(), err error) {
	cmd := exec.Command(binary, "up", "--data", data, "--policy", policy, "--listen", "127.0.0.1:0")
	cmd.Stderr = os.Stderr
	said, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return agent, nil, err
	}
	stop = func() {
		_ = cmd.Process.Signal(os.Interrupt)
		_ = cmd.Wait()
	}
	_, _ = said.Read(make([]byte, 1)) // it speaks once it is ready
	local, err := datadir.ReadLocal(data)
	var key api.CreatedKey
	if err == nil {
		key, err = api.CreateKey.Call(ctx, api.Client{URL: local.URL, Key: local.AdminKey}, api.NewKey{Name: "bench", Role: api.Agent, Tenant: "bench"})
	}
	if err != nil {
		stop()
	}
	return api.Client{URL: local.URL, Key: key.Secret}, stop, err
}

type bearer string

func (key bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(key))
	return http.DefaultTransport.RoundTrip(r)
}

const (
	warmUp = 50
	// The two ways take turns of this many calls, so that both meet the same machine.
	turn = 50
)

func compare(ctx context.Context, name string, calls int, transports ...mcp.Transport) error {
	var ways []*mcp.ClientSession
	for _, transport := range transports {
		session, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(ctx, transport, nil)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		defer session.Close()
		ways = append(ways, session)
	}
	for _, tool := range tools {
		var times [2][]time.Duration
		for from := 0; from < warmUp+calls; from += turn {
			for way, session := range ways {
				for n := from; n < min(from+turn, warmUp+calls); n++ {
					took, err := timeCall(ctx, session, tool.name, n)
					if err != nil {
						return fmt.Errorf("%s %s: %w", name, tool.name, err)
					}
					times[way] = append(times[way], took)
				}
			}
		}
		direct, guarded := quantile(times[0][warmUp:], 0.5), quantile(times[1][warmUp:], 0.5)
		fmt.Printf("%-6s %-12s %8.2f ms %8.2f ms %8.2f ms %9.2f ms\n", name, tool.name, direct, guarded, guarded-direct, quantile(times[1][warmUp:], 0.99))
	}
	return nil
}

// timeCall fails unless the tool really ran.
func timeCall(ctx context.Context, session *mcp.ClientSession, tool string, n int) (time.Duration, error) {
	start := time.Now()
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: map[string]int{"parcel": n}})
	if err == nil && result.IsError {
		err = errors.New(result.Content[0].(*mcp.TextContent).Text)
	}
	return time.Since(start), err
}

// quantile is in milliseconds.
func quantile(times []time.Duration, q float64) float64 {
	slices.Sort(times)
	return times[int(q*float64(len(times)-1))].Seconds() * 1000
}
