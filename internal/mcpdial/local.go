// Package mcpdial reaches MCP servers: a local one in the sandbox, and a remote
// one through the egress client.
package mcpdial

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/interlock-guard/interlock/internal/mcpguard"
	"github.com/interlock-guard/interlock/internal/sandbox"
)

// Local is a server that runs on this machine.
type Local struct {
	Command []string
	// Env holds NAME=value.
	Env []string
	// Read and Write are paths beside those in the command's arguments.
	Read, Write []string
	Network     bool
	// Data is Interlock's own folder, which stays hidden even inside one that is shown.
	Data string
	// Bare runs it outside the sandbox, with every variable but Interlock's own.
	Bare bool
}

// Launch is a local server, found and ready to start.
type Launch struct {
	Executable mcpguard.Executable
	// Spec is its sandbox, unless it is bare.
	Spec sandbox.Spec
	bare []string
}

var serverLimits = sandbox.Limits{Memory: 1 << 30, Processes: 256, Disk: 512 << 20}

// Prepare finds the server's files and takes their digest. It runs none of them.
func (l Local) Prepare(ctx context.Context) (*Launch, error) {
	if len(l.Command) == 0 {
		return nil, errors.New("the server's command is missing")
	}
	if !l.Bare {
		if err := sandbox.Probe(); err != nil {
			return nil, err
		}
	}
	command, err := withoutNpx(ctx, l.Command)
	if err != nil {
		return nil, err
	}
	p, err := findProgram(command)
	if err != nil {
		return nil, err
	}
	launch := &Launch{Spec: sandbox.Spec{Env: l.Env}}
	if launch.Executable, err = p.executable(); err != nil {
		return nil, err
	}
	if l.Bare {
		launch.bare = command
		return launch, nil
	}
	launch.Spec, err = l.confine(p)
	return launch, err
}

// confine shows the server its own code, and what its arguments name: folders to
// change and files to read.
func (l Local) confine(p *program) (sandbox.Spec, error) {
	spec := sandbox.Spec{
		Command: slices.Clone(p.start), ReadOnly: p.needs(), Network: l.Network, Limits: serverLimits,
		Env: append([]string{"PATH=" + filepath.Dir(p.start[0]) + ":/usr/local/bin:/usr/bin:/bin"}, l.Env...),
	}
	for i, argument := range p.arguments {
		flag, value := "", argument
		if strings.HasPrefix(argument, "-") {
			name, rest, _ := strings.Cut(argument, "=")
			flag, value = name+"=", rest
		}
		path, info := existing(value)
		switch {
		case info == nil || i > 0 && p.arguments[i-1] == "-m":
		case info.IsDir():
			spec.Writable, argument = append(spec.Writable, path), flag+path
		case info.Mode().IsRegular():
			spec.ReadOnly, argument = append(spec.ReadOnly, path), flag+path
		}
		spec.Command = append(spec.Command, argument)
	}
	for list, names := range map[*[]string][]string{&spec.ReadOnly: l.Read, &spec.Writable: l.Write} {
		for _, name := range names {
			path, info := existing(name)
			if info == nil {
				return spec, fmt.Errorf("%s does not exist, so the server cannot be given it", name)
			}
			*list = append(*list, path)
		}
	}
	// A file in the arguments can be made writable; a folder there, read-only.
	spec.ReadOnly = slices.DeleteFunc(spec.ReadOnly, func(path string) bool {
		return slices.ContainsFunc(l.Write, func(name string) bool { given, _ := existing(name); return given == path })
	})
	spec.Hidden = appearances(l.Data, slices.Concat(spec.ReadOnly, spec.Writable))
	return spec, nil
}

// existing gives the absolute path that a word names, and nil if it names nothing.
func existing(word string) (string, os.FileInfo) {
	if word == "" {
		return "", nil
	}
	if home, err := os.UserHomeDir(); err == nil && (word == "~" || strings.HasPrefix(word, "~/")) {
		word = home + word[1:]
	}
	path, _ := filepath.Abs(word)
	info, _ := os.Stat(path)
	return path, info
}

// appearances are the places at which a folder shows through the shown ones.
func appearances(folder string, shown []string) []string {
	folder, _ = existing(folder)
	folder, err := filepath.EvalSymlinks(folder)
	var places []string
	for _, path := range shown {
		actual, _ := filepath.EvalSymlinks(path)
		if inside, _ := filepath.Rel(actual, folder); err == nil && filepath.IsLocal(inside) {
			places = append(places, filepath.Join(path, inside))
		}
	}
	return places
}
