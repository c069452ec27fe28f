package session

import (
	"maps"

	"github.com/interlock-guard/interlock/internal/scrub/protect"
)

// Redaction is what redacting keeps between events. As a change it holds only what is new.
type Redaction struct {
	// Aliases are the reversible pseudonyms, by token.
	Aliases map[string]Alias `json:"aliases,omitempty"`
	// Revealed is what output has quoted of the protected texts.
	Revealed protect.Revealed `json:"revealed,omitempty"`
	// Streams gives the number of the last recorded piece of each open stream. In a change, 0 closes one.
	Streams map[string]int `json:"streams,omitempty"`
}

// Alias is a value that the model knows only by a token.
type Alias struct {
	Type   string `json:"type"`
	Number int    `json:"number"`
	// Digest is keyed, and Sealed is the value under its user's key.
	Digest string `json:"digest"`
	Sealed []byte `json:"sealed"`
}

func (r *Redaction) apply(c Redaction) {
	for token, alias := range c.Aliases {
		put(&r.Aliases, token, alias)
	}
	r.Revealed = r.Revealed.With(c.Revealed)
	for id, piece := range c.Streams {
		if put(&r.Streams, id, piece); piece == 0 {
			delete(r.Streams, id)
		}
	}
}

// handOn is what a child session takes: it reads the parent's tokens, and may show the user no more than the parent.
func (r *Redaction) handOn() Redaction {
	return Redaction{Aliases: maps.Clone(r.Aliases), Revealed: r.Revealed}
}
