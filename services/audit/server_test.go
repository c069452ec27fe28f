package audit

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/interlock-guard/interlock/internal/duration"
	"github.com/interlock-guard/interlock/internal/engine"
	"github.com/interlock-guard/interlock/internal/lake"
	"github.com/interlock-guard/interlock/internal/lake/laketest"
	"github.com/interlock-guard/interlock/internal/verify"
)

// withShippedUsers starts an engine that has the users of deploy/clickhouse,
// and returns the address of each.
func withShippedUsers(t *testing.T) func(user string) string {
	const password = "for-this-test" // the proxy lets only the owner's through
	dir := t.TempDir()
	users := regexp.MustCompile(`<password_sha256_hex from_env="\w+"/>`).ReplaceAll(
		must(os.ReadFile("../../deploy/clickhouse/users.xml")),
		fmt.Appendf(nil, "<password_sha256_hex>%x</password_sha256_hex>", sha256.Sum256([]byte(password))))
	for path, content := range map[string][]byte{"password": []byte(password), "users.d/interlock.xml": users} {
		path = filepath.Join(dir, path)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, content, 0o600) != nil {
			t.Fatal("cannot write", path)
		}
	}
	e := must(engine.Start(t.Context(), engine.Options{Dir: dir}))
	t.Cleanup(func() { _ = e.Close() })
	return func(user string) string {
		address := must(url.Parse(e.URL()))
		address.User = url.UserPassword(user, password)
		return address.String()
	}
}

func TestTheShippedGrantsAreEnoughAndKeepTenantsApart(t *testing.T) {
	r := newRig(t)
	as := withShippedUsers(t)
	r.config.ClickHouseURL, r.config.KeepRecords = as("interlock_audit"), duration.Duration(day)
	r.lake = laketest.Open(t, as("interlock"))
	s := r.manual()
	r.traffic("shop", 1)
	r.holdsOnce(1)
	r.ok(s.retain(t.Context(), time.Now().Add(400*day)))
	r.traffic("shop", 2)
	r.traffic("globex", 3)
	must(s.seal(t.Context(), ""))

	auditor, analyst := laketest.Open(t, as("interlock_auditor")), laketest.Open(t, as("interlock_analyst_shop"))
	opts := r.trusted()
	if report := must(verify.Run(t.Context(), auditor, opts)); !report.Intact || report.Records != 5 {
		t.Errorf("the auditor's check: %+v", report)
	}
	opts.Tenant = "shop"
	if report := must(verify.Run(t.Context(), analyst, opts)); !report.Intact || report.Records != 2 {
		t.Errorf("the analyst's check: %+v", report)
	}
	for _, table := range tables {
		for _, from := range []string{"interlock." + table, "merge('interlock', '^" + table + "$')"} {
			var seen []string
			r.ok(analyst.Each(t.Context(), "SELECT groupUniqArray(toString(tenant)) FROM "+from, nil, []any{&seen}, nil))
			if !slices.Equal(seen, []string{"shop"}) {
				t.Errorf("in %s the analyst sees %q", from, seen)
			}
		}
		for _, reader := range []*lake.Lake{auditor, analyst} {
			if _, refused := lake.Refusal(reader.Exec(t.Context(), "TRUNCATE TABLE interlock."+table, nil)); !refused {
				t.Errorf("a reader emptied %s", table)
			}
		}
	}
}
