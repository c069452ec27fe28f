package engine

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// fakeNPM puts an npm on the path that packs a tiny library, and notes each
// call in the file whose name it returns.
func fakeNPM(t *testing.T) (r release, calls string) {
	t.Helper()
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	_ = files.WriteHeader(&tar.Header{Name: "package/" + libraryName, Size: 6})
	_, _ = files.Write([]byte("engine"))
	bin := t.TempDir()
	script := "#!/bin/sh\necho call >> \"$0.calls\"\ncp \"$0.tgz\" chdb-fake-" + libraryVersion + ".tgz\n"
	if err := errors.Join(files.Close(), zipped.Close(),
		os.WriteFile(filepath.Join(bin, "npm.tgz"), archive.Bytes(), 0o600),
		os.WriteFile(filepath.Join(bin, "npm"), []byte(script), 0o700),
	); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	sum := sha512.Sum512(archive.Bytes())
	return release{"fake", "sha512-" + base64.StdEncoding.EncodeToString(sum[:])}, filepath.Join(bin, "npm.calls")
}

func TestFirstRunsAtOnceFetchOnce(t *testing.T) {
	r, calls := fakeNPM(t)
	dir := t.TempDir()
	interrupted := filepath.Join(dir, "partial", "1")
	if err := errors.Join(os.MkdirAll(interrupted, 0o700), os.WriteFile(filepath.Join(interrupted, libraryName), []byte("eng"), 0o600)); err != nil {
		t.Fatal(err)
	}
	var runs sync.WaitGroup
	for range 4 {
		runs.Go(func() {
			path, err := r.install(t.Context(), dir, io.Discard)
			if got, _ := os.ReadFile(path); err != nil || string(got) != "engine" {
				t.Errorf("library = %q, %v", got, err)
			}
		})
	}
	runs.Wait()
	if got, _ := os.ReadFile(calls); string(got) != "call\n" {
		t.Errorf("calls of npm: %q", got)
	}
	if _, err := os.Stat(interrupted); err == nil {
		t.Error("the interrupted run's files are still there")
	}
}

func TestWrongArchiveIsRefused(t *testing.T) {
	r, _ := fakeNPM(t)
	r.integrity = releases["linux/amd64"].integrity
	dir := t.TempDir()
	if _, err := r.install(t.Context(), dir, io.Discard); err == nil || !strings.Contains(err.Error(), "integrity") {
		t.Errorf("error = %v", err)
	}
	if isFile(filepath.Join(dir, libraryName)) {
		t.Error("the library was installed")
	}
}

func TestWithoutNPMTheErrorGivesTheWaysOut(t *testing.T) {
	for _, variable := range []string{"PATH", "HOME", "XDG_CACHE_HOME"} {
		t.Setenv(variable, t.TempDir())
	}
	t.Setenv(libraryVariable, "")
	_, err := Library(t.Context(), io.Discard)
	for _, want := range []string{"npm pack", libraryVariable, "INTERLOCK_CLICKHOUSE_URL"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q in it", err, want)
		}
	}
}
