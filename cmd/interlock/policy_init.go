package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/interlock-guard/interlock/internal/config"
	"github.com/interlock-guard/interlock/internal/draft"
	"github.com/interlock-guard/interlock/internal/egress"
	"github.com/interlock-guard/interlock/internal/mcpdial"
	"github.com/interlock-guard/interlock/internal/mcpguard"
	"github.com/interlock-guard/interlock/internal/policy"
)

type policyInitCmd struct {
	localServer
	Tools   string   `placeholder:"FILE" help:"An OpenAI tool list, or a request that has one; - is standard input."`
	URL     string   `help:"A remote MCP server."`
	Bearer  string   `placeholder:"NAME" help:"Send it INTERLOCK_SECRET_<NAME> as a token."`
	Server  string   `placeholder:"NAME" help:"What to call the server."`
	Gateway bool     `help:"Have the gateway run the command, for clients on HTTP."`
	JSON    bool     `help:"Print the draft and its number of tools as JSON."`
	Command []string `arg:"" optional:"" passthrough:"partial" help:"A local MCP server, after --."`
}

func (c policyInitCmd) Run(ctx context.Context, cfg config.Config) error {
	if c.Command = afterDashes(c.Command); c.Tools == "" && len(c.Command) == 1 && strings.HasSuffix(c.Command[0], ".json") {
		c.Tools, c.Command = c.Command[0], nil
	}
	if given := slices.DeleteFunc([]bool{c.Tools != "", c.URL != "", len(c.Command) > 0}, func(b bool) bool { return !b }); len(given) != 1 {
		return errors.New("give one of --tools FILE, --url URL and -- COMMAND")
	}
	source, err := c.read(ctx, cfg)
	if err != nil {
		return err
	}
	text, err := draft.Write(source)
	if err != nil {
		return err
	}
	if c.JSON {
		return printJSON(struct {
			Source string `json:"source"`
			Tools  int    `json:"tools"`
		}{text, len(source.Tools)})
	}
	_, err = fmt.Print(text)
	return err
}

func (c policyInitCmd) read(ctx context.Context, cfg config.Config) (draft.Source, error) {
	if c.Tools != "" {
		list, err := readOrStdin(c.Tools)
		if err != nil {
			return draft.Source{}, err
		}
		return draft.FromOpenAI(list)
	}
	upstream, server, name, err := c.connect(ctx, cfg)
	if err != nil {
		return draft.Source{}, err
	}
	defer upstream.Close()
	offered, err := upstream.Offered(ctx)
	if err != nil {
		return draft.Source{}, fmt.Errorf("list the server's tools: %w", err)
	}
	return draft.FromMCP(cmp.Or(c.Server, name), server, offered), nil
}

func (c policyInitCmd) connect(ctx context.Context, cfg config.Config) (upstream *mcpguard.Upstream, server *policy.Server, name string, err error) {
	if c.URL != "" {
		server = &policy.Server{Endpoint: policy.Endpoint{URL: c.URL, Bearer: c.Bearer}}
		upstream, err = mcpdial.Remote(ctx, egress.System, server, nil)
		return upstream, server, "remote", err
	}
	launch, err := c.prepare(ctx, cfg, c.Command)
	if err != nil {
		return nil, nil, "", err
	}
	server = &policy.Server{Pin: launch.Executable.Digest}
	if c.Gateway {
		if len(c.Env) > 0 || c.NoSandbox {
			fmt.Fprintln(os.Stderr, "The draft leaves out --env and --no-sandbox: add env or secrets to it. The gateway always uses the sandbox.")
		}
		server.Command, server.Network = launch.Spec.Command, c.Network
		server.Read, server.Write = absolute(c.Read), absolute(c.Write)
		if c.NoSandbox {
			server.Command = c.Command
		}
	}
	upstream, err = c.start(ctx, launch)
	return upstream, server, launch.Executable.Name, err
}

func absolute(paths []string) []string {
	for i, path := range paths {
		paths[i] = kong.ExpandPath(path)
	}
	return paths
}

func readOrStdin(path string) ([]byte, error) {
	if path == "-" {
		return io.ReadAll(os.Stdin)
	}
	return os.ReadFile(path)
}
