package argcheck

import "errors"

// SQL keeps a query to one read-only statement on listed tables.
type SQL struct {
	// Tables are names as the query must spell them, with a schema if it gives one.
	Tables []string `json:"tables"`
	// Functions may be called besides the common ones that have no side effect.
	Functions []string `json:"functions,omitempty"`
}

func (s *SQL) validate() error { return errors.New("this build has no SQL parser") }

func (s *SQL) check(string) error { return errors.New("cannot be checked") }
