package console

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"io/fs"
	"net/http"
	"sync"
)

//go:embed static
var staticFiles embed.FS

// assetVersion changes with any of the files, so browsers may keep them for good.
var assetVersion = sync.OnceValue(func() string {
	sum := sha256.New()
	_ = fs.WalkDir(staticFiles, ".", func(name string, _ fs.DirEntry, _ error) error { // they are in the binary
		data, _ := staticFiles.ReadFile(name)
		sum.Write(data)
		return nil
	})
	return hex.EncodeToString(sum.Sum(nil)[:6])
})

func assetLink(name string) string { return root + "static/" + assetVersion() + "/" + name }

func serveAsset(w http.ResponseWriter, r *http.Request) {
	if r.PathValue("version") == assetVersion() {
		w.Header().Set("Cache-Control", "max-age=31536000, immutable")
	}
	http.ServeFileFS(w, r, staticFiles, "static/"+r.PathValue("name"))
}
