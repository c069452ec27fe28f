package proof

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"strings"

	"golang.org/x/mod/sumdb/note"
)

// NewKey makes a private key, in the format of signed notes.
func NewKey() string {
	private, _, _ := note.GenerateKey(rand.Reader, "interlock") // the system's randomness does not fail
	return private
}

// Signer signs checkpoints.
type Signer struct {
	// Public is the key that checks its signatures.
	Public string
	signer note.Signer
}

// NewSigner reads a key that [NewKey] made.
func NewSigner(private string) (*Signer, error) {
	private = strings.TrimSpace(tidy([]byte(private)))
	signer, err := note.NewSigner(private)
	if err != nil {
		return nil, errors.New(`not a signing key; "interlock audit new-key" makes one`)
	}
	// The key is PRIVATE+KEY+name+hash+base64(algorithm, seed).
	seed, _ := base64.StdEncoding.DecodeString(strings.SplitN(private, "+", 5)[4])
	public, err := note.NewEd25519VerifierKey(signer.Name(), ed25519.NewKeyFromSeed(seed[1:]).Public().(ed25519.PublicKey))
	return &Signer{Public: public, signer: signer}, err
}

// Sign returns the checkpoint as [Parse] would read it from its signed form.
func (s *Signer) Sign(c Checkpoint) (Checkpoint, error) {
	signed, err := note.Sign(&note.Note{Text: c.text()}, s.signer)
	if err != nil {
		return Checkpoint{}, err
	}
	return Parse(string(signed))
}

// Keys are the public keys that a verifier trusts. The zero value trusts none.
type Keys struct{ verifiers note.Verifiers }

// ParseKeys reads public keys.
func ParseKeys(public ...string) (Keys, error) {
	var list []note.Verifier
	seen := map[string]bool{}
	for _, key := range public {
		key = strings.TrimSpace(key)
		v, err := note.NewVerifier(key)
		if err != nil {
			return Keys{}, errors.New(`not a public key; "interlock audit keys" lists them`)
		}
		if !seen[key] {
			list, seen[key] = append(list, v), true
		}
	}
	return Keys{note.VerifierList(list...)}, nil
}

// Check returns [ErrUntrusted] unless one of the keys signed the checkpoint.
func (k Keys) Check(c Checkpoint) error {
	if _, err := note.Open([]byte(c.Note), k.verifiers); err != nil {
		return ErrUntrusted
	}
	return nil
}
