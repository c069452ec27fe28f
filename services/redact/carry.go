package redact

import (
	"encoding/base64"

	"github.com/interlock-guard/interlock/internal/scrub"
	"github.com/interlock-guard/interlock/internal/vault"
)

// carry is all that one piece of a stream leaves for the next. The caller holds
// it, sealed, so that any replica can go on and no raw text rests with us.
type carry struct {
	ID string `json:"id"`
	// Pieces is how many there have been.
	Pieces int          `json:"n"`
	Stream scrub.Stream `json:"s"`
	// Unrecorded is the text for the store since the last record.
	Unrecorded string `json:"u,omitzero"`
}

func binding(session string) string { return "carry " + session }

func (c *carry) seal(sealer *vault.Sealer, session string) (string, error) {
	sealed, err := vault.SealJSON(sealer, binding(session), c)
	return base64.RawURLEncoding.EncodeToString(sealed), err
}

// openCarry opens only what seal gave for the same user and session.
func openCarry(sealer *vault.Sealer, session, text string) (carry, error) {
	sealed, err := base64.RawURLEncoding.Strict().DecodeString(text)
	if err != nil {
		return carry{}, err
	}
	return vault.OpenJSON[carry](sealer, binding(session), sealed)
}
