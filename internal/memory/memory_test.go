package memory

import (
	"errors"
	"testing"
	"time"

	"github.com/interlock-guard/interlock/internal/ledger"
	"github.com/interlock-guard/interlock/internal/vault"
)

func TestAUsersMemoriesAreBounded(t *testing.T) {
	l, key, now := ledger.Memory{}, vault.Key{}, time.Now()
	expect := func(want bool, user string, after time.Duration, err error) {
		t.Helper()
		if full, readErr := Full(l, key, user, now.Add(after)); full != want || err != nil || readErr != nil {
			t.Fatalf("full: %v (%v)", full, errors.Join(err, readErr))
		}
	}
	var last *Entry
	for i := range MaxPerUser {
		last = &Entry{UserRef: "li"}
		expect(i == MaxPerUser-1, "li", 0, last.Keep(l, key, 0, now))
	}
	expect(false, "bo", 0, nil)
	expect(true, "li", 0, last.Keep(l, key, time.Hour, now))
	expect(false, "li", 2*time.Hour, nil)
	expect(false, "li", 0, last.Delete(l, now))
}
