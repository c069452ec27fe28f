package e2e

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
)

func TestBackupRestoreAndDoctor(t *testing.T) {
	t.Parallel()
	dir, elsewhere := t.TempDir(), t.TempDir()
	backup, restored := filepath.Join(elsewhere, "backup.tgz"), filepath.Join(elsewhere, "restored")
	p := up(t, dir, nil)
	tn := newTenantOf(t, p.admin, shopTools)
	s := tn.session("u")
	s.say("hello").allowed()
	s.call("p", "pay", `{}`).allowed()

	contains(t, cli(t, 0, nil, "doctor", "--data", dir), "bus", "lake", "clock", "disk", "checkpoints are signed", "sandbox")
	equal(t, os.Chmod(filepath.Join(dir, "signing.key"), 0o644), nil)
	contains(t, cli(t, 1, nil, "doctor", "--data", dir), "chmod 600", "signing.key")
	contains(t, cli(t, 2, nil, "backup", backup, "--data", dir), "in use")
	p.stop(syscall.SIGTERM)
	contains(t, cli(t, 1, nil, "doctor", "--data", dir), "connect to NATS", "interlock up")

	cli(t, 0, nil, "backup", backup, "--data", dir)
	contains(t, cli(t, 2, nil, "restore", backup, "--data", dir), "not empty")
	equal(t, os.RemoveAll(dir), nil)
	whole, _ := os.ReadFile(backup)
	contains(t, cli(t, 2, nil, "restore", writeFile(t, "cut.tgz", string(whole[:len(whole)-4])), "--data", restored), "damaged")
	cli(t, 0, nil, "restore", backup, "--data", restored)

	p = up(t, restored, nil)
	s.client.URL, tn.platform.URL = p.URL, p.URL
	s.call("p", "pay", `{}`).is(events.Duplicate)
	equal(t, must(t, tn.platform, api.GetHistory, api.HistoryQuery{Session: s.SessionID}).Turns[0].Text, "hello")
	cli(t, 0, []string{"INTERLOCK_DATA=" + restored}, "verify")
	equalList(t, query(t, p.admin, "SELECT decision FROM interlock.audit WHERE tool = 'pay' ORDER BY seq"), "allow", "duplicate")
}
