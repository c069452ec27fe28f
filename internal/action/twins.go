package action

import "github.com/interlock-guard/interlock/internal/ledger"

// maxTwins bounds the entry. A twin is released only by an approver, or in
// observe mode, and one that is open is enough to hold the next.
const maxTwins = 16

// Twins are a user's unsettled actions with the same tool and arguments. Models
// retry under new ids, and this is how such a retry is seen.
type Twins struct {
	key  string
	Open []string `json:"open"` // ledger keys
}

// FindTwins locks and reads the twins of an action, leaving out itself.
func FindTwins(l ledger.Ledger, e *Entry) (*Twins, error) {
	t := &Twins{key: "twins." + e.Fingerprint + "." + e.UserRef}
	stored, err := ledger.Decode[Twins](l.Get(t.key))
	if stored == nil {
		return t, err
	}
	for _, key := range stored.Open {
		if key == e.Key {
			continue
		}
		other, err := ledger.Decode[Entry](l.Peek(key))
		if err != nil {
			return nil, err
		}
		if other != nil && other.Unsettled() {
			t.Open = append(t.Open, key)
		}
	}
	return t, nil
}

// Join adds an action that is being released. Every release writes this entry,
// so of two twins at once, one sees the other.
func (t *Twins) Join(l ledger.Ledger, e *Entry) error {
	t.Open = append(t.Open[max(0, len(t.Open)-maxTwins+1):], e.Key)
	return ledger.Store(l, t.key, t)
}
