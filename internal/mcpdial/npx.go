package mcpdial

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

// npmSpec is a registry's package with an optional version. Anything else, such
// as a git address, runs code while it is installed.
var npmSpec = regexp.MustCompile(`^((?:@[a-z0-9][\w.-]*/)?[a-z0-9][\w.-]*)(@[\w^~][\w.+-]*)?$`)

// withoutNpx turns `npx PACKAGE` into the package's own script. npx would need
// the network inside the sandbox, and its digest says nothing of the server.
func withoutNpx(ctx context.Context, command []string) ([]string, error) {
	if filepath.Base(command[0]) != "npx" {
		return command, nil
	}
	rest := command[1:]
	for len(rest) > 0 && slices.Contains([]string{"-y", "--yes", "-q", "--quiet", "--no", "--no-install", "--offline", "--prefer-offline", "--"}, rest[0]) {
		rest = rest[1:]
	}
	if len(rest) == 0 || !npmSpec.MatchString(rest[0]) {
		return nil, errors.New("npx is understood only as `npx [-y] PACKAGE[@VERSION] ARGUMENTS`; install the server, and name its program")
	}
	script, err := inProject(rest[0]), error(nil)
	if script == "" {
		script, err = Install(ctx, rest[0])
	}
	return append([]string{script}, rest[1:]...), err
}

// inProject finds what npx would find without a download.
func inProject(name string) string {
	for dir, _ := os.Getwd(); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if script, err := scriptOf(dir, name); err == nil {
			return script
		}
		if script, info := existing(filepath.Join(dir, "node_modules", ".bin", name)); info != nil {
			return script
		}
	}
	return ""
}

// Install puts an npm package in the user's cache folder, once, and gives the
// path of its program. None of the package's code runs.
func Install(ctx context.Context, spec string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	name, dir := npmSpec.FindStringSubmatch(spec)[1], filepath.Join(cache, "interlock", "npm", strings.ReplaceAll(spec, "/", "+"))
	if _, info := existing(dir); info != nil {
		return scriptOf(dir, name)
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return "", err
	}
	partial, err := os.MkdirTemp(filepath.Dir(dir), "partial-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(partial)
	npm := exec.CommandContext(ctx, "npm", "install", "--prefix", partial, "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error", spec)
	npm.Env = foreignEnv()
	if said, err := npm.CombinedOutput(); err != nil {
		return "", fmt.Errorf("npm could not install %s: %w: %s", spec, err, bytes.TrimSpace(said))
	}
	_ = os.Rename(partial, dir) // it fails if another process was faster
	return scriptOf(dir, name)
}

func scriptOf(project, name string) (string, error) {
	dir := filepath.Join(project, "node_modules", name)
	text, err := os.ReadFile(filepath.Join(dir, "package.json"))
	if err != nil {
		return "", err
	}
	var manifest struct {
		Bin any `json:"bin"`
	}
	if err := json.Unmarshal(text, &manifest); err != nil {
		return "", fmt.Errorf("read the package.json of %s: %w", name, err)
	}
	script, _ := manifest.Bin.(string)
	programs, _ := manifest.Bin.(map[string]any)
	for program, file := range programs {
		if len(programs) == 1 || program == path.Base(name) {
			script, _ = file.(string)
		}
	}
	if !filepath.IsLocal(script) {
		return "", fmt.Errorf("the package %s has no single program; name one of those in %s", name, dir)
	}
	return filepath.Join(dir, script), nil
}
