package audit

import (
	"encoding/hex"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/lake/laketest"
	"github.com/interlock-guard/interlock/internal/proof"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/verify"
)

var tables = []string{"audit", "checkpoints", "rollup"}

// signedLake has 12 records of acme under three checkpoints, and 2 of globex.
// restore undoes whatever was done to it since.
func signedLake(t *testing.T) (r *rig, acme []record.Meta, restore func()) {
	r = newRig(t)
	s := r.manual()
	r.traffic("globex", 2)
	for range 3 {
		acme = append(acme, r.traffic("acme", 4)...)
		must(s.seal(t.Context(), ""))
	}
	r.holdsOnce(14)
	for _, table := range tables {
		r.exec("CREATE TABLE default."+table+" AS interlock."+table, "INSERT INTO default."+table+" SELECT * FROM interlock."+table)
	}
	return r, acme, func() {
		for _, table := range tables {
			r.exec("DROP TABLE IF EXISTS interlock."+table+" SYNC", "CREATE TABLE interlock."+table+" CLONE AS default."+table)
		}
	}
}

func (r *rig) exec(statements ...string) {
	r.Helper()
	laketest.Exec(r, r.lake, statements...)
}

// trusted returns what an auditor would export: the keys and the checkpoints.
func (r *rig) trusted() verify.Options {
	status := must(api.GetAuditStatus.Call(r.Context(), r.as("admin"), api.None{}))
	opts := verify.Options{Keys: must(proof.ParseKeys(active(status.Keys)...))}
	for _, c := range status.Checkpoints {
		opts.Anchors = append(opts.Anchors, must(proof.Parse(c.Note)))
	}
	return opts
}

func (r *rig) verifyAlone(opts verify.Options) api.Verification {
	return must(verify.Run(r.Context(), r.lake, opts))
}

// summary gives a report's faults as "kind seq".
func summary(v api.Verification) string {
	var faults []string
	for _, f := range v.Faults {
		if faults = append(faults, string(f.Kind)); f.Seq != nil {
			faults[len(faults)-1] += fmt.Sprint(" ", *f.Seq)
		}
	}
	if v.Intact != (len(faults) == 0) {
		return "a report that contradicts itself"
	}
	return strings.Join(faults, ", ")
}

// rewrite replaces acme's rows that match with changed copies, which works for
// the columns of the key too.
func rewrite(replace, where string) []string {
	where = " WHERE tenant = 'acme' AND " + where
	return []string{
		"ALTER TABLE interlock.audit DELETE" + where,
		"INSERT INTO interlock.audit SELECT * REPLACE (" + replace + ") FROM (SELECT * FROM default.audit" + where + ")",
	}
}

func TestVerifyFindsEachKindOfTampering(t *testing.T) {
	r, acme, restore := signedLake(t)
	const (
		audit       = "ALTER TABLE interlock.audit "
		checkpoints = "ALTER TABLE interlock.checkpoints "
		row         = " WHERE tenant = 'acme' AND seq = 6"
		allowed     = `replace(leaf, '"deny"', '"allow"')`
	)
	// A forger who rewrites record 6 and every hash that follows from it.
	var thorough []string
	var tree proof.Tree
	for seq := range 12 {
		leaf := must(hex.DecodeString(r.query(fmt.Sprintf("SELECT hex(if(seq = 6, %s, leaf)) FROM interlock.audit WHERE tenant = 'acme' AND seq = %d", allowed, seq))))
		if hashes := tree.Append(nil, proof.LeafHash(leaf)); seq >= 6 {
			thorough = append(thorough, fmt.Sprintf(audit+"UPDATE leaf = unhex('%x'), hashes = unhex('%x') WHERE tenant = 'acme' AND seq = %d", leaf, hashes, seq))
		}
	}
	thorough = append(thorough, audit+"UPDATE decision = 'allow'"+row)
	newest := r.trusted().Anchors[0]
	forged := func(number int64, retention proof.Retention) string {
		c := newest
		c.Number, c.Previous, c.Retention = number, newest.Hash(), retention
		return fmt.Sprintf("INSERT INTO interlock.checkpoints SELECT 'acme', %d, unhex('%x')", number, must(must(proof.NewSigner(proof.NewKey())).Sign(c)).Note)
	}
	prefix := must(r.lake.Hashes(t.Context(), newest).Tree(must(proof.Parse(string(must(hex.DecodeString(
		r.query("SELECT hex(note) FROM interlock.checkpoints WHERE tenant = 'acme' AND number = 1 LIMIT 1"))))))))

	for _, c := range []struct {
		name   string
		tamper []string
		// alone is what a verifier with only the public key finds, if it differs.
		want, alone string
	}{
		{"F13: a deny becomes an allow", []string{audit + "UPDATE decision = 'allow'" + row}, "changed 6", ""},
		{"F13: also in the leaf", []string{audit + "UPDATE decision = 'allow', leaf = " + allowed + row}, "changed 6", ""},
		{"F13: also in every hash", thorough, "changed 6", "changed 4"},
		{"the first of two", []string{audit + "UPDATE tool = 'x' WHERE tenant = 'acme' AND seq IN (9, 2)"}, "changed 2", ""},
		{"content removed", []string{audit + "UPDATE content = ''" + row}, "changed 6", ""},
		{"a row removed", []string{audit + "DELETE" + row}, "removed 6", ""},
		{"a row hidden", []string{"DELETE FROM interlock.audit" + row}, "removed 6", ""},
		{"the head removed", []string{audit + "DELETE WHERE tenant = 'acme' AND seq < 4"}, "removed 0", ""},
		{"a row doubled", []string{"INSERT INTO interlock.audit SELECT * FROM default.audit" + row}, "added 6", ""},
		{"two rows swapped", rewrite("toUInt64(10 - seq) AS seq", "seq IN (4, 6)"), "changed 4", ""},
		{"a row appended", []string{"INSERT INTO interlock.audit SELECT * REPLACE (toUInt64(12) AS seq) FROM (SELECT * FROM default.audit WHERE seq = 4)"}, "added 12", "rollup"},
		{"a row far ahead", []string{"INSERT INTO interlock.audit (tenant, seq) SELECT 'acme', 18446744073709551615"}, "added 18446744073709551615", ""},
		{"a tenant made up", []string{"INSERT INTO interlock.audit (tenant, leaf) SELECT 'new', '{}'"}, "added 0", ""},
		{"a row moved to another tenant", rewrite("'globex' AS tenant", "seq = 2"), "removed 2, added 2", ""},
		{"F14: the tail and its checkpoint cut", []string{audit + "DELETE WHERE seq >= 8", checkpoints + "DELETE WHERE number = 3"}, "removed 8, checkpoint", ""},
		{"a tenant removed", []string{audit + "DELETE WHERE tenant = 'acme'", checkpoints + "DELETE WHERE tenant = 'acme'",
			"ALTER TABLE interlock.rollup DELETE WHERE tenant = 'acme'"}, "removed 0, checkpoint", ""},
		{"a checkpoint removed", []string{checkpoints + "DELETE WHERE number = 2"}, "checkpoint", ""},
		{"the first checkpoint removed", []string{checkpoints + "DELETE WHERE number = 1 AND tenant = 'acme'"}, "checkpoint", ""},
		{"a checkpoint changed", []string{checkpoints + "UPDATE note = replace(note, '\\n8\\n', '\\n7\\n') WHERE number = 2"}, "checkpoint", ""},
		{"a checkpoint forged", []string{forged(4, proof.Retention{})}, "checkpoint", ""},
		{"a second checkpoint of one number", []string{forged(2, proof.Retention{})}, "checkpoint", ""},
		{"removal that poses as retention", []string{forged(4, proof.Retention{Dropped: prefix}), audit + "DELETE WHERE tenant = 'acme' AND seq < 4"}, "removed 0, checkpoint", ""},
		{"denials hidden from dashboards", []string{"ALTER TABLE interlock.rollup DELETE WHERE tenant = 'acme' AND decision = 'deny'"}, "rollup", ""},
		{"the hours alone changed", []string{"ALTER TABLE interlock.rollup UPDATE records = 1 WHERE tenant = 'acme' AND grain = 'hour'"}, "rollup", ""},
		{"the rollup emptied", []string{"TRUNCATE TABLE interlock.rollup"}, "rollup, rollup", ""},
		{"a column dropped", []string{audit + "DROP COLUMN note"}, "table", ""},
		{"a column replaced by an alias", []string{audit + "DROP COLUMN note", audit + "ADD COLUMN note String ALIAS ''"}, "table", ""},
		{"the table replaced by a view", []string{"DROP TABLE interlock.audit SYNC", "CREATE VIEW interlock.audit AS SELECT * FROM default.audit"}, "table", ""},
	} {
		r.exec(c.tamper...)
		report := r.verify("admin")
		if got := summary(report); got != c.want {
			t.Errorf("%s: got %q, want %q: %v", c.name, got, c.want, report.Faults)
		} else if c.want == "changed 6" && report.Faults[0].Record != acme[6].ID {
			t.Errorf("%s: the fault does not name record %s: %v", c.name, acme[6].ID, report.Faults)
		}
		if c.alone == "" {
			c.alone = c.want
		}
		if alone := r.verifyAlone(r.trusted()); summary(alone) != c.alone {
			t.Errorf("%s, with the public key alone: got %q, want %q: %v", c.name, summary(alone), c.alone, alone.Faults)
		}
		restore()
	}
	r.holdsOnce(14)
}

func TestAMistypedTenantIsNotIntact(t *testing.T) {
	r, _, _ := signedLake(t)
	if _, err := api.VerifyLake(t.Context(), r.as("acne"), api.VerifyRequest{}, nil); api.StatusOf(err) != http.StatusNotFound {
		t.Errorf("through the service: %v", err)
	}
	opts := r.trusted()
	for tenant, known := range map[string]bool{"acme": true, "acne": false} {
		opts.Tenant = tenant
		if report, err := verify.Run(t.Context(), r.lake, opts); report.Intact != known || (err == nil) != known {
			t.Errorf("%s, with the public key alone: %+v, %v", tenant, report, err)
		}
	}
}

func TestVerifyCoversEveryColumn(t *testing.T) {
	r, _, _ := signedLake(t)
	s := r.manual()
	columns := strings.Split(r.query("SELECT name, type FROM system.columns WHERE database = 'interlock' AND table = 'audit' AND default_kind != 'EPHEMERAL' AND name NOT IN ('tenant', 'seq')"), "\n")
	if len(columns) < 50 {
		t.Fatalf("columns = %q", columns)
	}
	// A tenant for each column, so that one check finds them all.
	var want []string
	var changes []string
	for _, line := range columns {
		name, kind, _ := strings.Cut(line, "\t")
		r.traffic("of "+name, 1)
		changed := "concat(" + name + ", 'x')"
		switch {
		case strings.HasPrefix(kind, "Array"):
			changed = "arrayPushBack(" + name + ", 'x')"
		case strings.HasPrefix(kind, "Map"):
			changed = "map('order_id', 'o-1', 'amount', '1')"
		case kind == "Bool":
			changed = "NOT " + name
		case !strings.Contains(kind, "String"):
			changed = name + " + 1"
		}
		want = append(want, "of "+name)
		changes = append(changes, fmt.Sprintf("CAST(if(tenant = 'of %s', %s, %[1]s), '%[3]s') AS %[1]s", name, changed, kind))
	}
	must(s.seal(t.Context(), ""))
	r.exec("TRUNCATE TABLE default.audit", "INSERT INTO default.audit SELECT * FROM interlock.audit", "TRUNCATE TABLE interlock.audit",
		"INSERT INTO interlock.audit SELECT * REPLACE ("+strings.Join(changes, ", ")+") FROM default.audit")
	var got []string
	for _, f := range r.verify("admin").Faults {
		if f.Kind == api.FaultChanged {
			got = append(got, f.Tenant)
		}
	}
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Errorf("found changes %q, want %q", got, want)
	}
}

func TestRowsChangedWhileTheServiceWasDownAreNeverSigned(t *testing.T) {
	r := newRig(t)
	s := r.manual()
	r.traffic("acme", 6)
	r.ok(s.sink.flush(t.Context()))
	s.Close()
	r.exec("ALTER TABLE interlock.audit DELETE WHERE seq >= 4") // before any checkpoint covers them
	r.manual()
	r.traffic("acme", 3)
	if got := summary(r.verify("acme")); got != "removed 4" {
		t.Errorf("faults = %q", got)
	}
	if status := must(api.GetAuditStatus.Call(t.Context(), r.as("acme"), api.None{})); status.Verified.Intact || status.Checkpoints[0].Size != 9 {
		t.Errorf("status = %+v", status)
	}
}

func TestAnOldCheckpointAndOldProofsOutliveTheirKey(t *testing.T) {
	r, acme, _ := signedLake(t)
	old := r.trusted()
	oldProof := must(api.Prove.Call(t.Context(), r.as("acme"), api.ProveRequest{ID: acme[6].ID})).Proof
	if _, err := api.RotateSigningKey.Call(t.Context(), r.as("acme"), api.None{}); api.StatusOf(err) != http.StatusForbidden {
		t.Errorf("an analyst's rotation gave %v", err)
	}
	keys := must(api.RotateSigningKey.Call(t.Context(), r.as("admin"), api.None{})).Keys
	if len(keys) != 2 || keys[0].Retired.IsZero() || !keys[1].Retired.IsZero() {
		t.Fatalf("keys = %+v", keys)
	}
	fresh := r.traffic("acme", 1)[0]
	newProof := must(api.Prove.Call(t.Context(), r.as("acme"), api.ProveRequest{ID: fresh.ID})).Proof
	r.holdsOnce(17) // with the two records of the rotation

	now := r.trusted()
	if report := r.verifyAlone(verify.Options{Keys: now.Keys, Anchors: old.Anchors}); !report.Intact || report.Records != 17 {
		t.Errorf("with the new key and the old checkpoints: %+v", report)
	}
	if report := r.verifyAlone(old); report.Intact {
		t.Error("the old key alone vouched for what the new one signed")
	}
	for text, keys := range map[string][2]proof.Keys{oldProof: {old.Keys, now.Keys}, newProof: {now.Keys, old.Keys}} {
		if p := must(proof.ParseInclusion([]byte(text))); p.Check(keys[0]) != nil || p.Check(keys[1]) == nil {
			t.Errorf("record %d: its own key gives %v, the other %v", p.Seq, p.Check(keys[0]), p.Check(keys[1]))
		}
	}

	// The holder of the key cannot rewrite what was exported.
	other := old.Anchors[0]
	other.Root[0]++
	other = must(must(newKeyring(r.node()).load()).Sign(other))
	for note, intact := range map[string]bool{old.Anchors[0].Note: true, other.Note: false} {
		if report := must(api.VerifyLake(t.Context(), r.as("acme"), api.VerifyRequest{Checkpoints: []string{note}}, nil)); report.Intact != intact {
			t.Errorf("want intact = %v, got %+v", intact, report)
		}
	}
	r.exec("ALTER TABLE interlock.audit UPDATE leaf = replace(leaf, 'deny', 'allow') WHERE seq = 6")
	if _, err := api.Prove.Call(t.Context(), r.as("acme"), api.ProveRequest{ID: acme[6].ID}); api.StatusOf(err) != http.StatusConflict {
		t.Errorf("proving a changed record gave %v", err)
	}
}

func TestAKeyFromTheSettingIsRotatedByChangingIt(t *testing.T) {
	r := newRig(t)
	r.config.SigningKey = proof.NewKey()
	first, s := r.config.SigningKey, r.manual()
	r.traffic("acme", 2)
	if _, err := api.RotateSigningKey.Call(t.Context(), r.as("admin"), api.None{}); api.StatusOf(err) != http.StatusConflict {
		t.Errorf("rotating to the same key gave %v", err)
	}
	r.holdsOnce(2)
	s.Close()
	r.config.SigningKey = proof.NewKey() + "\r\n"
	r.manual()
	must(api.RotateSigningKey.Call(t.Context(), r.as("admin"), api.None{}))
	r.holdsOnce(4)
	for key, want := range map[string]string{first: "retired", "plum": "INTERLOCK_SIGNING_KEY: not a signing key"} {
		r.config.SigningKey = key
		if err := Start(t.Context(), r.node()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q in it", err, want)
		}
	}
}
