package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// commands times the command line, from a process's start to its end, on an
// instance that has just had some load.
func (b *bench) commands() error {
	in, err := b.up()
	if err != nil {
		return err
	}
	if _, err := in.drive(load{connections: crowd, size: eventSize, duration: b.duration}); err != nil {
		return err
	}
	c, err := in.connect(texts(eventSize), 0)
	if err != nil {
		return err
	}
	defer c.Close()
	for range sessionTurns * turnEvents {
		if _, err := c.send(); err != nil {
			return err
		}
	}
	records, err := in.settle()
	if err != nil {
		return err
	}
	for name, text := range map[string]string{
		"200B.txt": texts(200)[0], "4MiB.txt": texts(4 << 20)[0], "5-tools.yaml": policyWith(5), "1000-tools.yaml": policyWith(1000),
	} {
		if err := os.WriteFile(filepath.Join(b.dir, name), []byte(text), 0o600); err != nil {
			return err
		}
	}
	fmt.Printf("With %d records, medians of five:\n", records)
	for _, line := range []string{
		"scan 200B.txt", "scan 4MiB.txt", "policy check 5-tools.yaml", "policy check 1000-tools.yaml", "policy apply 1000-tools.yaml",
		"kill tool tool_1 --reason benchmark", "trace " + c.prefix + "-0", "search --tool grant_credit", "export", "verify",
	} {
		took, err := b.timeCommand(strings.Fields(line))
		if err != nil {
			return err
		}
		fmt.Printf("%8.0f ms  %s\n", took, line)
	}
	return nil
}

func (b *bench) timeCommand(args []string) (float64, error) {
	var times []time.Duration
	for range 5 {
		var complaint strings.Builder
		cmd := exec.Command(b.binary, args...)
		cmd.Dir, cmd.Env, cmd.Stderr = b.dir, append(os.Environ(), "INTERLOCK_DATA=data"), &complaint
		begin := time.Now()
		// scan exits 1 when it finds something.
		if err := cmd.Run(); err != nil && (args[0] != "scan" || cmd.ProcessState.ExitCode() != 1) {
			return 0, fmt.Errorf("%s: %w: %s", args, err, &complaint)
		}
		times = append(times, time.Since(begin))
	}
	return percentile(times, 50), nil
}
