package engine

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"
)

func TestMain(m *testing.M) {
	RunChild()
	if dir := os.Getenv("ENGINE_TEST_PARENT"); dir != "" {
		e, err := Start(context.Background(), Options{Dir: dir})
		if err != nil {
			panic(err)
		}
		fmt.Println(e.URL())
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	os.Exit(m.Run())
}

func start(t *testing.T, dir string) *Engine {
	t.Helper()
	e, err := Start(t.Context(), Options{Dir: dir, Progress: os.Stderr})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.Close() })
	return e
}

func ask(address, sql string) (string, error) {
	resp, err := http.Post(address, "text/plain", strings.NewReader(sql))
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if resp.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s", resp.Status, body)
	}
	return strings.TrimSpace(string(body)), err
}

func mustAsk(t *testing.T, address, sql string) string {
	t.Helper()
	answer, err := ask(address, sql)
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	return answer
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never happened:", what)
		}
	}
}

func storeRows(t *testing.T, address string) {
	t.Helper()
	mustAsk(t, address, "CREATE DATABASE d")
	mustAsk(t, address, "CREATE TABLE d.t ENGINE = MergeTree ORDER BY number AS SELECT number FROM numbers(7)")
}

func TestOnlyTheOwnerGetsIn(t *testing.T) {
	e := start(t, t.TempDir())
	if got := mustAsk(t, e.URL(), "SELECT currentUser()"); got != owner {
		t.Errorf("user = %q", got)
	}
	mustAsk(t, "http://"+e.addr+"/?user=interlock&password="+e.password, "SELECT 1")
	for _, addr := range []string{e.addr, e.child.Load().addr} {
		for _, user := range []string{"", "default:@", "interlock:wrong@"} {
			if answer, err := ask("http://"+user+addr, "SELECT file('"+filepath.Join(e.dir, "password")+"')"); err == nil {
				t.Errorf("%s%s answered %q", user, addr, answer)
			}
		}
	}
}

func TestMalformedRequestsDoNotReachTheEngine(t *testing.T) {
	e := start(t, t.TempDir())
	pid := e.PID()
	path := "/?user=interlock&password=" + e.password
	for _, request := range []string{
		"GET", "GET /pi", "\x16\x03\x01\x02\x00\r\n\r\n", "GET /ping HTTP/1.1\r\nHo",
		"GET /ping?" + strings.Repeat("a", 2<<20) + " HTTP/1.1\r\nHost: x\r\n\r\n",
		strings.Repeat("M", 100) + " /ping HTTP/1.1\r\nHost: x\r\n\r\n",
		"GET /ping HTTP/1.1\r\nHost: x\r\n" + strings.Repeat("N", 90<<10) + ": v\r\n\r\n",
		"GET /ping HTTP/1.1\r\nHost: x\r\n" + strings.Repeat("N: v\r\n", 5000) + "\r\n",
		"GET " + path + "&query=%zz HTTP/1.1\r\nHost: x\r\n\r\n",
		"POST " + path + " HTTP/1.1\r\nHost: x\r\nContent-Length: 100\r\n\r\nSELECT",
	} {
		conn, err := net.Dial("tcp", e.addr)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = io.WriteString(conn, request)
		if strings.HasSuffix(request, "\r\n\r\n") {
			_, _ = bufio.NewReader(conn).ReadString('\n')
		}
		conn.Close()
		if _, err := ask(e.URL(), "SELECT sleep(0.05)"); err != nil || e.PID() != pid {
			t.Fatalf("the engine died of %.40q: %v", request, err)
		}
	}
}

func TestRestartsAtTheSameAddress(t *testing.T) {
	e := start(t, t.TempDir())
	storeRows(t, e.URL())
	pid := e.PID()
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	eventually(t, "a new engine with the old rows", func() bool {
		count, _ := ask(e.URL(), "SELECT count() FROM d.t")
		return count == "7" && e.PID() != pid
	})
	if err := e.Close(); err != nil {
		t.Fatal(err)
	}
	if syscall.Kill(e.PID(), 0) == nil {
		t.Error("the engine outlived Close")
	}
}

func TestDiesWithItsParent(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a folder & <more>")
	killedParent := func(use func(address string)) {
		parent := exec.Command(os.Args[0])
		parent.Env = append(os.Environ(), "ENGINE_TEST_PARENT="+dir)
		parent.Stderr = os.Stderr
		_, _ = parent.StdinPipe()
		out, _ := parent.StdoutPipe()
		if err := parent.Start(); err != nil {
			t.Fatal(err)
		}
		defer func() { _, _ = parent.Process.Kill(), parent.Wait() }()
		var address string
		if _, err := fmt.Fscanln(out, &address); err != nil {
			t.Fatal(err)
		}
		use(address)
	}
	var first *url.URL
	killedParent(func(address string) {
		storeRows(t, address)
		first, _ = url.Parse(address)
	})
	killedParent(func(address string) { // right after the kill
		if got := mustAsk(t, address, "SELECT count() FROM d.t"); got != "7" {
			t.Errorf("rows = %s", got)
		}
		if second, _ := url.Parse(address); second.User.String() != first.User.String() {
			t.Error("the password changed between runs")
		}
	})
	lock := flock.New(filepath.Join(dir, "child.lock"))
	defer lock.Close()
	eventually(t, "the child's end", func() bool { free, _ := lock.TryLock(); return free })
}

func TestStartSaysWhatIsInTheWay(t *testing.T) {
	dir := t.TempDir()
	e := start(t, dir)
	taken, _ := net.ResolveTCPAddr("tcp", e.addr)
	refused := func(opts Options, want string) {
		t.Helper()
		if _, err := Start(t.Context(), opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q in it", err, want)
		}
	}
	refused(Options{Dir: dir}, "another process")
	refused(Options{Dir: t.TempDir(), Listen: taken.Port}, "cannot use port")
	t.Setenv(libraryVariable, filepath.Join(dir, "absent"))
	refused(Options{Dir: t.TempDir()}, libraryVariable)
	t.Setenv(libraryVariable, filepath.Join(dir, configFile))
	refused(Options{Dir: t.TempDir()}, "did not start")
}
