package screen

import (
	"strings"

	"github.com/interlock-guard/interlock/internal/jsonv"
	"github.com/interlock-guard/interlock/internal/scrub"
	"github.com/interlock-guard/interlock/internal/step"
)

const maxResource = 16 << 10 // bytes

// Resource gives the answer to a look-up as the record keeps it; nil if it is
// too large. The user's id becomes their pseudonym, under which a replay knows them.
func Resource(s *step.Step, resource any) []byte {
	text := jsonv.Canonical(resource)
	if len(text) > maxResource {
		return nil
	}
	text = strings.ReplaceAll(text, jsonv.Canonical(s.Event.UserID), jsonv.Canonical(s.UserRef))
	if _, err := jsonv.Decode([]byte(text)); err != nil {
		return nil // the id was not a string of its own there
	}
	return []byte(s.Policy.Scrubber.JSON([]byte(text), scope(s, scrub.ToStore)).Stored)
}
