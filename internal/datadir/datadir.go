// Package datadir is the folder of the embedded set-up.
package datadir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

// Format is the version of what this release stores.
const Format = 1

const (
	localFile  = "local.json"
	formatFile = "format"
)

var errInUse = errors.New("already in use by another running interlock")

// Local is how commands on this machine find a running instance.
type Local struct {
	URL           string `json:"url"`
	AdminKey      string `json:"admin_key"`
	NATSURL       string `json:"nats_url"`
	ClickHouseURL string `json:"clickhouse_url"`
}

// Dir is a data folder that this process alone has open.
type Dir struct {
	Path string
	lock *flock.Flock
}

// Open makes the folder if need be, and locks it. The system lifts the lock
// however the process ends.
func Open(path string) (*Dir, error) {
	path, err := filepath.Abs(path)
	if err == nil {
		err = os.MkdirAll(path, 0o700)
	}
	if err != nil {
		return nil, fmt.Errorf("data folder: %w", err)
	}
	d := &Dir{Path: path, lock: flock.New(filepath.Join(path, "lock"))}
	if locked, err := d.lock.TryLock(); err != nil {
		return nil, fmt.Errorf("data folder: %w", err)
	} else if !locked {
		return nil, fmt.Errorf("the data folder %s is %w; stop that one, or choose another folder with --data", path, errInUse)
	}
	if err := d.prepare(); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

func (d *Dir) prepare() error {
	text, err := d.Keep(formatFile, func() string { return strconv.Itoa(Format) })
	if err != nil {
		return err
	}
	if err := checkFormat("the data folder "+d.Path, text); err != nil {
		return err
	}
	// The file says that an instance is ready, and none is yet.
	if err := os.Remove(filepath.Join(d.Path, localFile)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func checkFormat(what, text string) error {
	text = strings.TrimSpace(text)
	if format, err := strconv.Atoi(text); err != nil || format > Format {
		return fmt.Errorf("%s has format %q, and this interlock reads up to %d; use a newer release", what, text, Format)
	}
	return nil
}

// Close lifts the lock.
func (d *Dir) Close() error { return d.lock.Unlock() }

// Keep returns the text of a private file, which first makes on the first run.
func (d *Dir) Keep(name string, first func() string) (string, error) {
	path := filepath.Join(d.Path, name)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		text = []byte(first() + "\n")
		err = renameio.WriteFile(path, text, 0o600)
	}
	return strings.TrimSpace(string(text)), err
}

// Announce writes local.json, whole or not at all.
func (d *Dir) Announce(l Local) error {
	text, err := json.Marshal(l, jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(d.Path, localFile), append(text, '\n'), 0o600)
}

// ReadLocal reads the local.json of a folder.
func ReadLocal(dir string) (Local, error) {
	var l Local
	path := filepath.Join(dir, localFile)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return l, fmt.Errorf("there is no %s: run `interlock up`, point INTERLOCK_DATA at its folder, or set INTERLOCK_URL and INTERLOCK_KEY", path)
	}
	if err == nil {
		err = json.Unmarshal(text, &l)
	}
	if err != nil {
		return l, fmt.Errorf("read %s: %w", path, err)
	}
	return l, nil
}
