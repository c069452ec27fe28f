package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"github.com/ebitengine/purego"
	"github.com/gofrs/flock"
)

// childCommand is the first argument of the child; the library and the data
// folder follow.
const childCommand = "embedded-clickhouse"

// startup makes the engine listen, and then keeps it alive. The quota of the
// user "default" in users.xml is the number of statements here.
const startup = "SYSTEM START LISTEN HTTP; " +
	"SELECT count() FROM numbers(1000000000) WHERE sleepEachRow(3) SETTINGS max_block_size=1"

// RunChild must be the first call in main or TestMain of a program that calls
// [Start]. It returns at once, unless Start made this process to be the engine.
func RunChild() {
	if len(os.Args) != 4 || os.Args[1] != childCommand {
		childHooked.Store(true)
		return
	}
	go dieWithParent()
	fmt.Fprintln(os.Stderr, serve(os.Args[2], os.Args[3]))
	die()
}

// dieWithParent waits for the end of standard input, a pipe that only the
// parent holds open. Unlike Pdeathsig, that is tied to the parent's process and
// not to one of its threads, and works on every platform.
func dieWithParent() {
	_, _ = io.Copy(io.Discard, os.Stdin)
	die()
}

// die skips the library's exit handlers, which can hang while its threads run.
// Whatever the engine acknowledged is on disk.
func die() {
	_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	select {}
}

// serve runs the engine, and returns only why it ended.
func serve(library, dir string) error {
	// The child of a parent that was just killed may not be gone yet.
	lock := flock.New(filepath.Join(dir, "child.lock"))
	if _, err := lock.TryLockContext(context.Background(), 10*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()

	lib, err := purego.Dlopen(library, purego.RTLD_NOW|purego.RTLD_GLOBAL)
	if err != nil {
		return err
	}
	var (
		setSignalHandlers func(enabled int32)
		runCommandLine    func(argc int32, argv **byte) uintptr
		resultError       func(result uintptr) string
	)
	purego.RegisterLibFunc(&setSignalHandlers, lib, "chdb_set_signal_handlers_enabled")
	purego.RegisterLibFunc(&runCommandLine, lib, "chdb_query_cmdline")
	purego.RegisterLibFunc(&resultError, lib, "chdb_result_error")

	var argv []*byte
	for _, arg := range []string{"clickhouse", "--config-file=" + configFile, "--path=" + filepath.Join(dir, "store"), "--query=" + startup} {
		argv = append(argv, &append([]byte(arg), 0)[0])
	}
	setSignalHandlers(0)
	result := runCommandLine(int32(len(argv)), &argv[0])
	runtime.KeepAlive(argv)
	return errors.New("the engine ended: " + resultError(result))
}
