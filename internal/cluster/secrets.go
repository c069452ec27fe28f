// Package cluster makes the secrets that the files in deploy/ expect: a folder
// for each party, which holds what that party may know and nothing else.
package cluster

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/crypto/bcrypt"

	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/proof"
	"github.com/interlock-guard/interlock/internal/view"
)

// Setup is the NATS user that makes the streams.
const Setup = "setup"

// Plan says who the parties are, and where.
type Plan struct {
	Services []string
	// NATS and ClickHouse are HOST:PORT. Gateway has the names by which
	// callers reach it and the console.
	NATS       []string
	ClickHouse string
	Gateway    []string
	// Seats is how many API keys may ever connect over NATS.
	Seats int
}

// folder remembers the first error, after which it writes nothing.
type folder struct {
	path string
	err  error
}

// WriteSecrets fills a folder. Passwords and keys that it finds there stay;
// addresses, seats and the servers' certificates are written anew.
func WriteSecrets(dir string, p Plan) error {
	f := &folder{path: dir, err: os.MkdirAll(dir, 0o700)}
	f.natsUsers(p)
	f.lakeUsers(p)
	f.keep("control/admin_key", view.NewSecret)
	f.keep("audit/signing_key", proof.NewKey)
	f.certificates(p)
	return f.err
}

func (f *folder) natsUsers(p Plan) {
	var variables strings.Builder
	for _, user := range append([]string{Setup}, p.Services...) {
		login := bus.Login{User: user, Password: f.keep("owner/nats_"+user, rand.Text)}
		var addresses []string
		for _, host := range p.NATS {
			addresses = append(addresses, address("tls", user, login.Password, host))
		}
		f.write(user+"/nats_url", strings.Join(addresses, ","))
		// The passwords are random, so a slow hash would only slow reconnecting.
		hash, err := bcrypt.GenerateFromPassword([]byte(login.Password), bcrypt.MinCost)
		f.fail(err)
		fmt.Fprintf(&variables, "%s_PASSWORD: %q\n", strings.ToUpper(user), hash)
		if user == "gateway" {
			_, issuer := login.Issuer()
			fmt.Fprintf(&variables, "ISSUER: %q\n", issuer)
		}
	}
	f.write("nats/passwords.conf", variables.String())
	f.write("nats/seats.conf", bus.SeatAccounts(p.Seats))
}

func (f *folder) lakeUsers(p Plan) {
	audit, auditor := f.keep("owner/clickhouse_audit", rand.Text), f.keep("owner/clickhouse_auditor", rand.Text)
	f.write("audit/clickhouse_url", address("https", "interlock_audit", audit, p.ClickHouse))
	f.write("grafana/passwords.env", fmt.Sprintf("GF_SECURITY_ADMIN_PASSWORD=%s\nINTERLOCK_CLICKHOUSE_PASSWORD=%s\n", f.keep("owner/grafana_admin", rand.Text), auditor))
	// These are the variables of deploy/clickhouse/users.xml. Nobody has the example analyst's password.
	var variables strings.Builder
	for _, user := range [][2]string{{"AUDIT", audit}, {"AUDITOR", auditor}, {"ANALYST_SHOP", rand.Text()}} {
		fmt.Fprintf(&variables, "INTERLOCK_%s_PASSWORD_SHA256=%x\n", user[0], sha256.Sum256([]byte(user[1])))
	}
	f.write("clickhouse/passwords.env", variables.String())
}

func address(scheme, user, password, host string) string {
	return (&url.URL{Scheme: scheme, User: url.UserPassword(user, password), Host: host}).String()
}

// keep returns what a file holds, which it first fills if there is none.
func (f *folder) keep(name string, fill func() string) string {
	stored, err := os.ReadFile(filepath.Join(f.path, name))
	if errors.Is(err, fs.ErrNotExist) {
		value := fill()
		f.write(name, value)
		return value
	}
	f.fail(err)
	return strings.TrimSpace(string(stored))
}

// write leaves a file readable to the user of whichever container mounts its
// folder. The top folder keeps other users of this machine out.
func (f *folder) write(name, text string) {
	if f.err != nil {
		return
	}
	path := filepath.Join(f.path, name)
	f.fail(errors.Join(os.Chmod(f.path, 0o700), os.MkdirAll(filepath.Dir(path), 0o755)))
	if f.err == nil {
		f.fail(os.WriteFile(path, []byte(text), 0o644))
	}
}

func (f *folder) fail(err error) {
	if f.err == nil {
		f.err = err
	}
}
