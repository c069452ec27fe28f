package control

import (
	"testing"

	"github.com/interlock-guard/interlock/internal/bus/bustest"
	"github.com/interlock-guard/interlock/internal/config"
	"github.com/interlock-guard/interlock/internal/node"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/view"
)

func TestAnErasureThatACrashCutShortIsFinished(t *testing.T) {
	ctx := t.Context()
	n, err := node.Open(ctx, config.Defaults(), bustest.New(t), "control")
	if err != nil {
		t.Fatal(err)
	}
	defer n.Close()
	for _, user := range []string{"erased", "spared"} {
		if _, err := n.Vault.Sealer(ctx, user); err != nil {
			t.Fatal(err)
		}
	}
	seq, err := n.View.Write(ctx, func(*view.State) (*view.Act, record.Meta, error) {
		return &view.Act{Erasure: &view.Erasure{Tenant: "shop", UserRef: "erased", SharedRef: "none"}}, recordOf(startUp, "shop", record.TypeErasureBegun, ""), nil
	})
	if err == nil {
		_, err = n.View.Current(ctx, seq)
	}
	if err == nil {
		err = control{n}.finishErasures(ctx)
	}
	if err != nil {
		t.Fatal(err)
	}
	for user, want := range map[string]bool{"erased": false, "spared": true} {
		if opener, err := n.Vault.Opener(ctx, user); err != nil || (opener != nil) != want {
			t.Errorf("%s has a key: %v (%v)", user, opener != nil, err)
		}
	}
	if state, err := n.View.Current(ctx, seq+1); err != nil || len(state.Erasing) != 0 {
		t.Errorf("it is not done: %v", err)
	}
}

func TestAReasonDoesNotNameTheUser(t *testing.T) {
	if got := noteWithout("Al (al) also called", "al"); got != "[USER] ([USER]) also called" {
		t.Error(got)
	}
}
