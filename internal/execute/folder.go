package execute

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/sandbox"
)

// maxChanges is as many as an approver is shown, and so as many as are applied.
const maxChanges = 1000

var errPartly = errors.New("the changes could be applied only in part")

// applying lets one draft at a time check its files and replace them.
var applying sync.Mutex

// draft is what a program made of its copy of a folder.
type draft struct {
	folder        string
	before, after sandbox.Files
	changes       []api.FileChange
}

// readFolder reads the regular files, and follows no link.
func readFolder(folder string, room int64) (sandbox.Files, error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, fmt.Errorf("the tool's folder cannot be opened: %w", errors.Unwrap(err))
	}
	defer root.Close()
	files, seen := sandbox.Files{}, 0
	return files, fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if seen++; seen > sandbox.MaxFiles {
			return fmt.Errorf("the tool's folder holds more than %d files", sandbox.MaxFiles)
		}
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if room -= info.Size(); room < 0 {
			return errors.New("the tool's folder is larger than its disk_mb")
		}
		files[name], err = root.ReadFile(name)
		return err
	})
}

func (d *draft) compare() error {
	for name, data := range d.after {
		if old, existed := d.before[name]; !existed {
			d.changes = append(d.changes, api.FileChange{Path: name, Kind: api.Created, Bytes: len(data)})
		} else if !bytes.Equal(old, data) {
			d.changes = append(d.changes, api.FileChange{Path: name, Kind: api.Modified, Bytes: len(data)})
		}
	}
	for name := range d.before {
		if _, kept := d.after[name]; !kept {
			d.changes = append(d.changes, api.FileChange{Path: name, Kind: api.Deleted})
		}
	}
	if len(d.changes) > maxChanges {
		return fmt.Errorf("the program changes more than %d files", maxChanges)
	}
	slices.SortFunc(d.changes, func(a, b api.FileChange) int { return strings.Compare(a.Path, b.Path) })
	return nil
}

// apply writes every new file beside the others first, so that a full disk
// changes nothing, and then renames them into place.
func (d *draft) apply() error {
	applying.Lock()
	defer applying.Unlock()
	root, err := os.OpenRoot(d.folder)
	if err != nil {
		return err
	}
	defer root.Close()
	staged := map[string]string{}
	defer func() {
		for _, name := range staged {
			_ = root.Remove(name) // gone already, if all went well
		}
	}()
	for _, change := range d.changes {
		mode, ok := d.standsAsCopied(root, change)
		if !ok {
			return fmt.Errorf("%s has changed meanwhile, or a link or a folder is in its way, so nothing was applied", change.Path)
		}
		if change.Kind != api.Deleted {
			staged[change.Path] = ".interlock-" + rand.Text()
			if err := stage(root, staged[change.Path], d.after[change.Path], mode); err != nil {
				return fmt.Errorf("nothing was applied: %w", err)
			}
		}
	}
	for _, change := range d.changes {
		if change.Kind == api.Deleted {
			err = root.Remove(change.Path)
		} else if err = root.MkdirAll(path.Dir(change.Path), 0o755); err == nil {
			err = root.Rename(staged[change.Path], change.Path)
		}
		if err != nil {
			return fmt.Errorf("%w: %w", errPartly, err)
		}
	}
	return nil
}

func stage(root *os.Root, name string, data []byte, mode fs.FileMode) error {
	f, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	return errors.Join(err, f.Chmod(mode), f.Sync(), f.Close())
}

// standsAsCopied reports whether a change would hit the very file that it names,
// as the program saw it, and gives the mode that the file is to have.
func (d *draft) standsAsCopied(root *os.Root, change api.FileChange) (fs.FileMode, bool) {
	for dir := path.Dir(change.Path); dir != "."; dir = path.Dir(dir) {
		if info, err := root.Lstat(dir); err == nil && !info.IsDir() {
			return 0, false
		}
	}
	info, err := root.Lstat(change.Path)
	if change.Kind == api.Created {
		return 0o644, errors.Is(err, fs.ErrNotExist)
	}
	if err != nil || !info.Mode().IsRegular() {
		return 0, false
	}
	now, err := root.ReadFile(change.Path)
	return info.Mode().Perm(), err == nil && bytes.Equal(now, d.before[change.Path])
}
