package sandbox

import (
	"archive/tar"
	"errors"
	"io"
	"io/fs"
	"path"
	"time"
)

// MaxFiles is how many files and folders a workspace may hold.
const MaxFiles = 10_000

const maxName = 1024 // bytes

// Files are the regular files of a workspace, by their path in it. Links and
// devices neither enter nor leave.
type Files map[string][]byte

func (f Files) pack(w io.Writer) error {
	archive := tar.NewWriter(w)
	for name, data := range f {
		if err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(data)), ModTime: time.Now().Truncate(time.Second)}); err != nil {
			return err
		}
		if _, err := archive.Write(data); err != nil {
			return err
		}
	}
	return archive.Close()
}

var errArchive = errors.New("the workspace could not be read back: it holds a name that is too long or not valid")

// unpack trusts nothing in the archive, since the program could have written it.
func unpack(r io.Reader, room int64) (Files, error) {
	files, archive := Files{}, tar.NewReader(r)
	for range MaxFiles + 2 { // the top folder, and the end
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return files, nil
		case err != nil:
			return nil, errArchive
		case header.Typeflag != tar.TypeReg:
			continue
		case header.Size > room:
			return nil, limit("disk")
		}
		name, data := path.Clean(header.Name), make([]byte, header.Size)
		if _, err := io.ReadFull(archive, data); err != nil || !fs.ValidPath(name) || name == "." || len(name) > maxName {
			return nil, errArchive
		}
		files[name], room = data, room-header.Size
	}
	return nil, limit("files")
}
