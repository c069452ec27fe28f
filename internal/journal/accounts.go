package journal

import (
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/interlock-guard/interlock/internal/budget"
	"github.com/interlock-guard/interlock/internal/bus"
)

// accounts keeps what this process last wrote to each budget, by subject. Those
// writes lie all over LOG, and NATS holds a whole block in memory for each read.
// It is only a hint: a write on an old one conflicts, and all else reads again.
type accounts = lru.Cache[string, bus.Stored]

func newAccounts() *accounts {
	cache, _ := lru.New[string, bus.Stored](16384) // only a size below 1 is an error
	return cache
}

// read gives an entry that the run has locked.
func (t *Txn) read(key string) (bus.Stored, error) {
	subject := t.home.Entry(key)
	hint, known := t.journal.accounts.Get(subject)
	if known && !t.refresh {
		t.hinted, t.lastRead = true, ""
		return hint, nil
	}
	stored, err := t.last(key)
	if known && err == nil && stored.Seq != hint.Seq {
		t.journal.accounts.Remove(subject)
		t.journal.sawAnotherWriter()
	}
	t.lastRead = key
	return stored, err
}

func (t *Txn) wrote(key string, stored bus.Stored) {
	if strings.HasPrefix(key, budget.KeyPrefix) {
		t.journal.accounts.Add(t.home.Entry(key), stored)
	}
}
