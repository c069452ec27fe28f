package vault

import "testing"

// Stored subjects and pseudonyms depend on this value. It is from another
// implementation of BLAKE2b.
func TestDigestIsPartOfTheStoredFormat(t *testing.T) {
	if got := (Key{}).UserRef("u1"); got != "f20699f205ef10c1c9f875543e6028d1" {
		t.Fatalf("got %s", got)
	}
}

func TestDigestKeepsKeysAndPartsApart(t *testing.T) {
	var key Key
	seen := map[string]bool{}
	for _, digest := range []string{key.Digest("p", "ab", "c"), key.Digest("p", "a", "bc"), key.Digest("p", "abc"), key.Digest("pab", "c"), Key{1}.Digest("p", "abc")} {
		if seen[digest] {
			t.Fatalf("%s stands for two things", digest)
		}
		seen[digest] = true
	}
}
