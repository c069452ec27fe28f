package vault

import (
	"crypto/aes"
	"crypto/cipher"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
)

// ErrErased means that sealed content cannot be read: its key was destroyed, or
// never was this one.
var ErrErased = errors.New("the content was erased")

// Sealer encrypts and authenticates under one key.
type Sealer struct{ aead cipher.AEAD }

// NewSealer makes the sealer of a key.
func NewSealer(key Key) *Sealer {
	// Neither call can fail for a key of 32 bytes.
	block, _ := aes.NewCipher(key[:])
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return &Sealer{aead: aead}
}

// Seal encrypts plain. The result opens only with the same binding: say in it
// what the bytes are and where they belong, such as the id of their record.
func (s *Sealer) Seal(binding string, plain []byte) []byte {
	return s.aead.Seal(nil, nil, plain, []byte(binding))
}

// Open undoes [Sealer.Seal]. A nil sealer, that of an erased user, opens nothing.
func (s *Sealer) Open(binding string, sealed []byte) ([]byte, error) {
	if s == nil {
		return nil, ErrErased
	}
	plain, err := s.aead.Open(nil, nil, sealed, []byte(binding))
	if err != nil {
		return nil, ErrErased
	}
	return plain, nil
}

// SealJSON seals a value. A record's content is bound to the record's id.
func SealJSON[T any](s *Sealer, binding string, value *T) ([]byte, error) {
	plain, err := json.Marshal(value)
	if err != nil {
		return nil, fmt.Errorf("seal: %w", err)
	}
	return s.Seal(binding, plain), nil
}

// OpenJSON undoes [SealJSON].
func OpenJSON[T any](s *Sealer, binding string, sealed []byte) (T, error) {
	var value T
	plain, err := s.Open(binding, sealed)
	if err == nil {
		err = json.Unmarshal(plain, &value)
	}
	return value, err
}
