package config

import (
	"fmt"
	"os"
	"strings"

	"github.com/sethvargo/go-envconfig"
)

// Secret reads a variable that is no fixed setting, or the file that NAME_FILE
// names. It is empty if neither is set.
func Secret(name string) (string, error) { return read(envconfig.OsLookuper(), name) }

func read(source envconfig.Lookuper, name string) (string, error) {
	value, _ := source.Lookup(name)
	path, _ := source.Lookup(name + "_FILE")
	if path == "" {
		return value, nil
	}
	if value != "" {
		return "", fmt.Errorf("%s: set it or %[1]s_FILE, not both", name)
	}
	file, err := os.ReadFile(path)
	if err != nil {
		return "", fmt.Errorf("%s_FILE: %w", name, err)
	}
	// An empty file must not turn TLS or a signature off.
	if value = strings.TrimSpace(strings.TrimPrefix(string(file), "\ufeff")); value == "" {
		return "", fmt.Errorf("%s_FILE: %s is empty", name, path)
	}
	return value, nil
}
