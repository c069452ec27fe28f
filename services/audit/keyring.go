package audit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/journal"
	"github.com/interlock-guard/interlock/internal/node"
	"github.com/interlock-guard/interlock/internal/proof"
	"github.com/interlock-guard/interlock/internal/record"
)

const keysSubject = "control.signing-keys"

// keyring is this replica's private key, and the list of public keys on CONTROL.
type keyring struct {
	bus     *bus.Bus
	journal *journal.Journal
	// The private key is the setting, or else in the file.
	setting, file string
}

func newKeyring(n *node.Node) *keyring {
	return &keyring{bus: n.Bus, journal: n.Journal, setting: n.Config.SigningKey, file: filepath.Join(n.Config.Data, "signing.key")}
}

// current returns the signer, whose public key it has listed, and the keys
// that are not retired.
func (k *keyring) current(ctx context.Context) (*proof.Signer, proof.Keys, error) {
	signer, err := k.load()
	if err != nil {
		return nil, proof.Keys{}, err
	}
	own := func(key api.SigningKey) bool { return key.Public == signer.Public }
	added := false
	list, err := k.update(ctx, func(list []api.SigningKey) []api.SigningKey {
		if added = !slices.ContainsFunc(list, own); added {
			return append(list, api.SigningKey{Public: signer.Public, Added: time.Now().UTC()})
		}
		return nil
	})
	if err == nil && added && len(list) > 1 {
		meta := record.New(record.Instance, record.TypeSigningKey, time.Now())
		meta.Actor, meta.Target, meta.Note = "audit", signer.Public, "added"
		err = k.journal.Note(ctx, &meta)
	}
	if err != nil {
		return nil, proof.Keys{}, err
	}
	if list[slices.IndexFunc(list, own)].Retired.IsZero() {
		trusted, err := proof.ParseKeys(active(list)...)
		return signer, trusted, err
	}
	if k.setting != "" {
		return nil, proof.Keys{}, errors.New("INTERLOCK_SIGNING_KEY: this key was retired; set the one that replaced it")
	}
	if err := k.renew(); err != nil {
		return nil, proof.Keys{}, err
	}
	return k.current(ctx)
}

func active(list []api.SigningKey) (public []string) {
	for _, key := range list {
		if key.Retired.IsZero() {
			public = append(public, key.Public)
		}
	}
	return public
}

func (k *keyring) load() (*proof.Signer, error) {
	private, source := k.setting, "INTERLOCK_SIGNING_KEY"
	if private == "" {
		stored, err := os.ReadFile(k.file)
		if errors.Is(err, fs.ErrNotExist) {
			if err = k.renew(); err == nil {
				stored, err = os.ReadFile(k.file)
			}
		}
		if err != nil {
			return nil, fmt.Errorf("keep a signing key in the data folder, or set INTERLOCK_SIGNING_KEY: %w", err)
		}
		private, source = string(stored), k.file
	}
	signer, err := proof.NewSigner(private)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	return signer, nil
}

// renew puts a new private key in the file, whole or not at all.
func (k *keyring) renew() error {
	if err := os.MkdirAll(filepath.Dir(k.file), 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(k.file), "signing-*.tmp")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = fmt.Fprintln(f, proof.NewKey())
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), k.file)
}

func (k *keyring) list(ctx context.Context) ([]api.SigningKey, error) {
	return k.update(ctx, func([]api.SigningKey) []api.SigningKey { return nil })
}

// update stores what change makes of the list, unless that is nil.
func (k *keyring) update(ctx context.Context, change func([]api.SigningKey) []api.SigningKey) ([]api.SigningKey, error) {
	for {
		var list []api.SigningKey
		stored, err := k.bus.Last(ctx, bus.Control, keysSubject)
		if err == nil && stored.Seq > 0 {
			err = json.Unmarshal(stored.Data, &list)
		}
		if err != nil {
			return nil, err
		}
		changed := change(list)
		if changed == nil {
			return list, nil
		}
		data, err := json.Marshal(changed)
		if err == nil {
			_, err = k.bus.Append(ctx, bus.Expecting(keysSubject, stored.Seq, data))
		}
		if !errors.Is(err, bus.ErrConflict) {
			return changed, err
		}
	}
}
