package engine

import (
	"crypto/rand"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	owner      = "interlock"
	configFile = "config.xml"
	// proxyHeader carries the password from the proxy; see config.xml.
	proxyHeader = "X-Interlock-Proxy"
)

var (
	//go:embed config.xml
	configTemplate string
	//go:embed users.xml
	usersTemplate string
)

// loadPassword returns the owner's password, which it makes on the first run.
func loadPassword(dir string) (string, error) {
	path := filepath.Join(dir, "password")
	stored, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if password := strings.TrimSpace(string(stored)); password != "" {
		return password, nil
	}
	password := rand.Text()
	return password, writeSynced(path, strings.NewReader(password))
}

func writeConfig(dir, password string, port int) error {
	return errors.Join(
		os.WriteFile(filepath.Join(dir, configFile), fmt.Appendf(nil, configTemplate, port, password), 0o600),
		os.WriteFile(filepath.Join(dir, "users.xml"), fmt.Appendf(nil, usersTemplate, sha256.Sum256([]byte(password))), 0o600),
	)
}
