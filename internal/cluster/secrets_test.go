package cluster

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestSecretsStayAndEachIsOnlyWithItsHolder(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "secrets")
	write := func(nats string) map[string]string {
		if err := WriteSecrets(dir, Plan{Services: []string{"gateway", "audit", "control"}, NATS: []string{nats}, ClickHouse: "lake:8443"}); err != nil {
			t.Fatal(err)
		}
		files := map[string]string{}
		names, _ := fs.Glob(os.DirFS(dir), "*/*")
		for _, name := range names {
			text, _ := os.ReadFile(filepath.Join(dir, name))
			files[name] = string(text)
		}
		return files
	}
	before, after := write("old:4222"), write("new:4222")
	for secret, want := range map[string][]string{
		"audit/signing_key":      {"audit/signing_key"},
		"control/admin_key":      {"control/admin_key"},
		"owner/ca.pem":           {"owner/ca.pem"},
		"owner/nats_setup":       {"owner/nats_setup", "setup/nats_url"},
		"owner/nats_gateway":     {"gateway/nats_url", "owner/nats_gateway"},
		"owner/clickhouse_audit": {"audit/clickhouse_url", "owner/clickhouse_audit"},
	} {
		var holders []string
		for name, text := range after {
			if strings.Contains(text, strings.TrimSpace(before[secret])) {
				holders = append(holders, name)
			}
		}
		if slices.Sort(holders); !slices.Equal(holders, want) {
			t.Errorf("%s is in %v", secret, holders)
		}
	}
	if !strings.HasSuffix(after["audit/nats_url"], "@new:4222") {
		t.Error("the address was not written anew")
	}
	if info, err := os.Stat(dir); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the folder is open to others: %v", err)
	}
}
