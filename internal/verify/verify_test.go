package verify

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/engine"
	"github.com/interlock-guard/interlock/internal/lake"
	"github.com/interlock-guard/interlock/internal/lake/laketest"
	"github.com/interlock-guard/interlock/internal/proof"
)

// The kinds of tampering are tested with the audit service. Here are the edges
// of the windows that a large lake is read in.

func TestMain(m *testing.M) {
	engine.RunChild()
	windowRows = 4
	os.Exit(m.Run())
}

func TestFaultsAtTheEdgesOfWindows(t *testing.T) {
	l, _ := laketest.New(t)
	signer, _ := proof.NewSigner(proof.NewKey())
	keys, _ := proof.ParseKeys(signer.Public)
	batch := lake.Batch{Number: 1}
	var tree proof.Tree
	for seq := range int64(20) {
		leaf := fmt.Appendf(nil, `{"id":"r%d","tenant":"acme","time":"2027-01-02T03:04:05Z"}`, seq)
		batch.Rows = append(batch.Rows, lake.Row{Tenant: "acme", Seq: seq, Leaf: leaf, Hashes: tree.Append(nil, proof.LeafHash(leaf))})
		if tree.Size == 18 {
			c, _ := signer.Sign(proof.Checkpoint{Tenant: "acme", Size: tree.Size, Root: tree.Root(), Number: 1, Time: time.Now()})
			batch.Checkpoints = append(batch.Checkpoints, c)
		}
	}
	if err := l.Write(t.Context(), batch); err != nil {
		t.Fatal(err)
	}
	check := func() api.Verification {
		report, err := Run(t.Context(), l, Options{Keys: keys})
		if err != nil {
			t.Fatal(err)
		}
		return report
	}
	if report := check(); !report.Intact || report.Records != 18 || report.Unproven != 2 {
		t.Fatalf("report = %+v", report)
	}
	// Each fault comes before those already made, and so is the one reported.
	for _, c := range []struct{ sql, want string }{
		{"ALTER TABLE interlock.audit DELETE WHERE seq IN (16, 17)", "removed 16"},
		{"INSERT INTO interlock.audit SELECT * FROM interlock.audit WHERE seq = 15", "added 15"},
		{"ALTER TABLE interlock.audit DELETE WHERE seq = 11", "removed 11"},
		{"INSERT INTO interlock.audit SELECT a.* FROM interlock.audit AS a, numbers(9000) AS n WHERE seq = 8", "added 8"},
		{"ALTER TABLE interlock.audit DELETE WHERE seq BETWEEN 4 AND 7", "removed 4"},
		{"ALTER TABLE interlock.audit UPDATE tool = 'x' WHERE seq = 3", "changed 3"},
	} {
		laketest.Exec(t, l, c.sql)
		if report := check(); len(report.Faults) != 1 || fmt.Sprint(report.Faults[0].Kind, " ", *report.Faults[0].Seq) != c.want {
			t.Errorf("want %s, got %v", c.want, report.Faults)
		}
	}
}
