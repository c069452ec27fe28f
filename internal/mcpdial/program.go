package mcpdial

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock-guard/interlock/internal/mcpguard"
)

// program is a command, taken apart.
type program struct {
	// start is the binary and, if that is an interpreter, its options and its script.
	start     []string
	script    string
	arguments []string
}

var notInName = regexp.MustCompile(`[^\w.-]+`)

var interpreter = regexp.MustCompile(`^(node|nodejs|bun|deno|python[0-9.]*|ruby|perl|php|java|sh|bash)$`)

func findProgram(command []string) (*program, error) {
	binary, err := lookPath(command[0])
	if err != nil {
		return nil, err
	}
	p := &program{start: []string{binary}, arguments: command[1:]}
	if line := shebang(binary); len(line) > 0 {
		if line[0], err = lookPath(line[0]); err != nil {
			return nil, err
		}
		p.script, err = filepath.EvalSymlinks(binary)
		p.start = slices.Concat(line, []string{p.script})
		return p, err
	}
	if !interpreter.MatchString(filepath.Base(binary)) {
		return p, nil
	}
	for i, argument := range p.arguments {
		if argument == "-m" || argument == "-c" || argument == "-e" {
			break // the code is in no file of the arguments
		}
		if path, info := existing(argument); info != nil && info.Mode().IsRegular() {
			p.script, err = filepath.EvalSymlinks(path)
			p.start, p.arguments = slices.Concat(p.start, p.arguments[:i], []string{p.script}), p.arguments[i+1:]
			break
		}
	}
	return p, err
}

func lookPath(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return "", fmt.Errorf("the server's program cannot be run: %w", err)
	}
	return filepath.Abs(path)
}

// shebang gives the interpreter and the options that a script names.
func shebang(path string) []string {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	line, _ := bufio.NewReader(io.LimitReader(file, 512)).ReadString('\n')
	line, isScript := strings.CutPrefix(line, "#!")
	words := strings.Fields(line)
	if !isScript || len(words) == 0 {
		return nil
	}
	if filepath.Base(words[0]) == "env" {
		return slices.DeleteFunc(words[1:], func(word string) bool { return word == "-S" })
	}
	return words
}

// executable takes the digest of the script or, with none, of the binary. It is
// what sha256sum prints, and stays the same when the interpreter is updated.
func (p *program) executable() (mcpguard.Executable, error) {
	e := mcpguard.Executable{Path: p.script}
	if e.Path == "" {
		e.Path = p.start[0]
	}
	e.Name = strings.TrimSuffix(filepath.Base(e.Path), filepath.Ext(e.Path))
	if root := packageOf(e.Path); root != "" {
		e.Name = filepath.Base(root)
	}
	e.Name = notInName.ReplaceAllString(e.Name[:min(len(e.Name), 100)], "-")
	file, err := os.Open(e.Path)
	if err != nil {
		return e, err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	e.Digest = "sha256:" + hex.EncodeToString(hash.Sum(nil))
	return e, err
}

// packageOf finds the npm package that a script is in, at most one folder down.
func packageOf(script string) string {
	for _, dir := range []string{filepath.Dir(script), filepath.Dir(filepath.Dir(script))} {
		if _, info := existing(filepath.Join(dir, "package.json")); info != nil && strings.HasSuffix(script, "js") {
			return dir
		}
	}
	return ""
}

// needs lists the code that the program runs on. It never has the whole folder of
// a script or a project, where keys lie too.
func (p *program) needs() []string {
	binary := p.start[0]
	actual, _ := filepath.EvalSymlinks(binary)
	paths := []string{actual}
	for _, path := range []string{binary, actual} {
		if prefix := filepath.Dir(filepath.Dir(path)); filepath.Base(filepath.Dir(path)) == "bin" && interpreter.MatchString(filepath.Base(path)) {
			// An installation of its own, or a virtual environment.
			paths = append(paths, filepath.Dir(path), filepath.Join(prefix, "lib"), filepath.Join(prefix, "pyvenv.cfg"))
			if target, err := os.Readlink(path); err == nil && filepath.IsAbs(target) {
				paths = append(paths, target)
			}
		} else {
			paths = append(paths, path)
		}
	}
	if installed, _, ok := strings.Cut(p.script, "/node_modules/"); ok {
		paths = append(paths, installed+"/node_modules")
	} else if root := packageOf(p.script); root != "" {
		paths = append(paths, p.script)
		for _, name := range []string{"package.json", "node_modules"} {
			// A server that may write there could have left a link to anywhere.
			if info, err := os.Lstat(filepath.Join(root, name)); err == nil && info.Mode()&os.ModeSymlink == 0 {
				paths = append(paths, filepath.Join(root, name))
			}
		}
		if built := filepath.Dir(p.script); built != root {
			paths = append(paths, built)
		}
	} else if p.script != "" {
		paths = append(paths, p.script)
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool {
		_, info := existing(path)
		top, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
		return info == nil || slices.Contains([]string{"usr", "bin", "sbin", "lib", "etc"}, top) // every sandbox has those
	})
}
