package api

import "time"

// Reader is whom retrieval searches for.
type Reader struct {
	// Roles are the user's, comma-separated as in an event.
	Roles string `json:"roles"`
	// Session, if given, selects its policy and caps the roles at its parent's.
	Session string `json:"session"`
}

// Filter says which items would be admitted, so that retrieval can leave out
// the rest before it searches. An item passes a field that it does not have.
type Filter struct {
	Tenant string `json:"tenant"`
	// Roles: an item that names roles must name one of these.
	Roles         []string `json:"roles"`
	Sensitivities []string `json:"sensitivities"`
	Status        string   `json:"status"`
	// EffectiveAt: an item must be effective at or before this time.
	EffectiveAt   time.Time `json:"effective_at"`
	PolicyVersion string    `json:"policy_version"`
}

// RetrievalFilter is the route for the filter.
var RetrievalFilter = route[Reader, Filter](Spec{
	Pattern: "GET /v1/retrieval-filter", Summary: "Get the filter that context items must pass", Service: "intent", Roles: []Role{Platform},
})
