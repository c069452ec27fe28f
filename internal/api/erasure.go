package api

// Erasure asks for a user's content to be destroyed.
type Erasure struct {
	User   string `json:"user"`
	Reason string `json:"reason"`
}

// Erased is the answer to an [Erasure].
type Erased struct {
	UserRef string `json:"user_ref"`
	// Found is false if the tenant held nothing of the user, so that a typo shows.
	Found bool `json:"found"`
	// Keys are the ids of the API keys that are bound to the user. They keep the user's id.
	Keys []string `json:"keys"`
	Confirmation
}

// Erase is the route for an erasure.
var Erase = route[Erasure, Erased](Spec{Pattern: "POST /v1/erasures", Summary: "Make a user's content unrecoverable", Service: "control"})
