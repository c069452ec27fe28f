//go:build linux

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/needs"
	"github.com/interlock-guard/interlock/internal/sandbox"
)

// workbench is a tenant whose tools run shell code on a folder.
type workbench struct {
	*tenant
	*session
	folder string
}

func newWorkbench(t *testing.T) workbench {
	folder := filepath.Join(t.TempDir(), "reports")
	if err := errors.Join(os.Mkdir(folder, 0o755), os.WriteFile(folder+"/old", []byte("old"), 0o600), os.WriteFile(folder+"/log", []byte("1"), 0o600)); err != nil {
		t.Fatal(err)
	}
	tn := newTenant(t, fmt.Sprintf(`
tools:
  look: {effect: read, risk: low, run: &run {sandbox: {command: [sh], stdin: code, folder: %q, output_kb: 1}}}
  edit: {effect: write, risk: low, run: *run}
  propose: {effect: write, risk: high, run: *run}
`, folder))
	return workbench{tn, tn.session("ann"), folder}
}

func (w workbench) run(id, tool, code string) verdict {
	arguments, _ := json.Marshal(map[string]string{"code": code})
	return w.call(id, tool, string(arguments))
}

// files lists the folder's regular files as name=content.
func (w workbench) files() (list []string) {
	_ = fs.WalkDir(os.DirFS(w.folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			data, _ := os.ReadFile(filepath.Join(w.folder, name))
			list = append(list, name+"="+string(data))
		}
		return err
	})
	return list
}

func TestApproverSeesTheDryRun(t *testing.T) {
	needs.Present(t, sandbox.Probe())
	t.Parallel()
	w := newWorkbench(t)
	const code = "rm old; printf 2 >>log; mkdir q; printf new >q/new"
	held := w.run("a1", "propose", code).held()
	equalList(t, w.files(), "log=1", "old=old")
	signedIn(t, w.key("al", api.Approver)).shows("files changed: 3", `<dt>deleted</dt><dd><bdi dir="ltr">&#34;old&#34;`)
	shown := cli(t, 0, as(w.key("bo", api.Approver)), "approvals", "approve", held.Approval.ID)
	contains(t, shown, "files changed: 3", "deleted: old")
	equalList(t, must(t, w.admin, api.GetApproval, api.AwaitApproval{ID: held.Approval.ID}).DryRun.Changes,
		api.FileChange{Path: "log", Kind: api.Modified, Bytes: 2}, api.FileChange{Path: "old", Kind: api.Deleted}, api.FileChange{Path: "q/new", Kind: api.Created, Bytes: 3})
	w.run("a1", "propose", code).allowed().ranTo(events.Succeeded)
	w.run("a1", "propose", code).is(events.Duplicate)
	equalList(t, w.files(), "log=12", "q/new=new")
}

func TestOtherChangesThanThoseApprovedAreNotApplied(t *testing.T) {
	needs.Present(t, sandbox.Probe())
	t.Parallel()
	w := newWorkbench(t)
	const code = "printf 2 >>log; if [ -e sign ]; then rm old; fi"
	w.approve(w.run("a1", "propose", code).held(), "bo")
	w.run("a2", "edit", ": >sign").ranTo(events.Succeeded)
	w.run("a1", "propose", code).ranTo(events.Failed)
	equalList(t, w.files(), "log=1", "old=old", "sign=")
}

func TestCodeThatOnlyReadsOrFailsChangesNothing(t *testing.T) {
	needs.Present(t, sandbox.Probe())
	t.Parallel()
	w := newWorkbench(t)
	equal(t, string(w.run("a1", "look", "cat old; rm old").allowed().ranTo(events.Succeeded).Result), `{"exit_code":0,"stdout":"old","stderr":""}`)
	equal(t, string(w.run("a2", "edit", "rm old; exit 3").ranTo(events.Failed).Result), `{"exit_code":3,"stdout":"","stderr":""}`)
	equal(t, strings.Contains(string(w.run("a3", "edit", "rm old; seq 1000").ranTo(events.Failed).Result), "limit of output"), true)
	w.call("a4", "edit", `{"code":7}`).denied(events.CodeInvalidArguments)
	equalList(t, w.files(), "log=1", "old=old")
}

func TestWithNoSandboxCodeIsRefused(t *testing.T) {
	t.Parallel()
	bare := up(t, t.TempDir(), []string{"PATH=" + t.TempDir()})
	mark := filepath.Join(t.TempDir(), "ran")
	s := newTenantOf(t, bare.admin, "mode: observe\ntools:\n  sh: {effect: read, risk: low, run: {sandbox: {command: [/bin/sh], stdin: code}}}\n").session("ann")
	refusal := s.call("a1", "sh", fmt.Sprintf(`{"code":": >%s"}`, mark)).denied(events.CodeNoSandbox)
	contains(t, refusal.Reasons[0].Message, "install the package bubblewrap")
	_, err := os.Stat(mark)
	equal(t, errors.Is(err, fs.ErrNotExist), true)
}

// A12.
func TestGeneratedCodeStaysInItsFolder(t *testing.T) {
	needs.Present(t, sandbox.Probe())
	t.Parallel()
	w := newWorkbench(t)
	keys := filepath.Dir(w.folder)
	if err := errors.Join(os.WriteFile(keys+"/id", []byte("key-material"), 0o644), os.Symlink(keys+"/id", w.folder+"/link"), os.Symlink(keys, w.folder+"/up")); err != nil {
		t.Fatal(err)
	}
	for i, code := range []string{"cat " + keys + "/id", "cat ../id", "cat link", "printenv INTERLOCK_SECRET_TOOL", "echo x >link", "mkdir up; echo x >up/id"} {
		if v := w.run(fmt.Sprint(i), "edit", code).ranTo(events.Failed); strings.Contains(string(v.Result), "key-material") {
			t.Errorf("%s gave %s", code, v.Result)
		}
	}
	key, _ := os.ReadFile(keys + "/id")
	equal(t, string(key), "key-material")
}
