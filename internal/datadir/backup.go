package datadir

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

// Backup writes a whole data folder, keys included, as a gzipped tar. The folder
// must not be in use: only at rest do the bus and the lake agree with each other.
func Backup(folder string, out io.Writer) error {
	if _, err := os.Stat(filepath.Join(folder, formatFile)); err != nil {
		return fmt.Errorf("%s is no data folder of Interlock: %w", folder, err)
	}
	d, err := Open(folder)
	if errors.Is(err, errInUse) {
		return fmt.Errorf("the data folder %s is %w; stop that first, since bus and lake agree only at rest", folder, errInUse)
	} else if err != nil {
		return err
	}
	defer d.Close()
	// Most of it is sealed or compressed already; gzip is here for its checksum.
	zipped, _ := gzip.NewWriterLevel(out, gzip.BestSpeed)
	archive := tar.NewWriter(zipped)
	return errors.Join(archive.AddFS(os.DirFS(d.Path)), archive.Close(), zipped.Close())
}

// Restore unpacks a backup as a new data folder. The folder appears whole or
// not at all, and never in place of one that holds anything.
func Restore(in io.Reader, folder string) error {
	folder = filepath.Clean(folder)
	if entries, _ := os.ReadDir(folder); len(entries) > 0 {
		return fmt.Errorf("%s is not empty; move it away, or choose another folder with --data", folder)
	}
	if err := os.MkdirAll(filepath.Dir(folder), 0o700); err != nil {
		return err
	}
	draft, err := os.MkdirTemp(filepath.Dir(folder), ".restoring-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	if err := unpack(in, draft); err != nil {
		return fmt.Errorf("the backup is damaged or cannot be written: %w", err)
	}
	text, err := os.ReadFile(filepath.Join(draft, formatFile))
	if err != nil {
		return errors.New("the archive is no backup of Interlock")
	}
	if err := checkFormat("the backup", string(text)); err != nil {
		return err
	}
	if err := os.Remove(folder); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.Rename(draft, folder)
}

func unpack(in io.Reader, folder string) error {
	// No name or link in the archive can lead out of the root.
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	zipped, err := gzip.NewReader(in)
	if err != nil {
		return err
	}
	for archive := tar.NewReader(zipped); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, zipped) // the checksum comes last
			return err
		}
		if err == nil {
			err = unpackEntry(root, header, archive)
		}
		if err != nil {
			return err
		}
	}
}

func unpackEntry(root *os.Root, header *tar.Header, content io.Reader) error {
	name := path.Clean(header.Name)
	switch header.Typeflag {
	case tar.TypeDir:
		return root.MkdirAll(name, 0o700)
	case tar.TypeSymlink:
		return root.Symlink(header.Linkname, name)
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Sync(), file.Close())
}
