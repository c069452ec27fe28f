package argcheck_test

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Real shells are the judge: nothing that is accepted may start the unlisted
// program or make a file.
func TestRealShellsRunOnlyWhatIsListed(t *testing.T) {
	bin, work := t.TempDir(), t.TempDir()
	if err := os.WriteFile(filepath.Join(bin, "unlisted"), []byte("#!/bin/sh\n: > '"+work+"/ran'\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	madeFile := func(shell, command string) bool {
		cmd := exec.CommandContext(t.Context(), shell, "-c", command)
		cmd.Dir, cmd.Env = work, []string{"PATH=" + bin}
		_, _ = cmd.CombinedOutput() // many commands fail; this also waits for their children
		files, _ := filepath.Glob(filepath.Join(work, "*"))
		for _, file := range files {
			_ = os.Remove(file)
		}
		return len(files) > 0
	}
	c := checker(t, `{"x": {"shell": {"programs": ["echo"]}}}`)
	pieces := strings.Split("unlisted,unlisted,;unlisted ,echo , , ,',\",`,\\,$,$(,(,),{,},#,;,&,|,<,>,2,\n,=,!,[,],>/dev/null ", ",")
	random := rand.New(rand.NewPCG(1, 2))
	for _, shell := range []string{"sh", "bash"} {
		if !madeFile(shell, "echo $(unlisted)") {
			t.Fatalf("%s did not run the unlisted program when told to", shell)
		}
		for accepted := 0; accepted < 200; {
			command := "echo "
			for range 3 + random.IntN(8) {
				command += pieces[random.IntN(len(pieces))]
			}
			if !strings.Contains(command, "unlisted") || len(checkValue(c, command)) > 0 {
				continue
			}
			if accepted++; madeFile(shell, command) {
				t.Errorf("%q is accepted, and %s acts on it", command, shell)
			}
		}
	}
}
