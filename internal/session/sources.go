package session

import (
	"slices"

	"github.com/interlock-guard/interlock/internal/vault"
)

// maxSources bounds the list, which goes into each memory.
const maxSources = 512

// Sources are the context items that a session's model has read, so that a
// quarantine finds the memories written under one. As a change it holds only what is new.
type Sources struct {
	Known []Source `json:"known,omitempty"`
	// More means that some are not listed. Then any source may be among them.
	More bool `json:"more,omitzero"`
}

// Source is a context item, by its id and digest as a record has them.
type Source struct {
	ID     string `json:"id"`
	Digest string `json:"digest"`
	// Ref stands for the id as it was sent, where the record masks part of it.
	Ref string `json:"ref,omitempty"`
}

// SourceRef is the [Source.Ref] of an id.
func SourceRef(tenant vault.Key, id string) string { return tenant.Short("source", id) }

// Has reports whether an item with this id or digest may have been read.
func (s Sources) Has(tenant vault.Key, name string) bool {
	ref := SourceRef(tenant, name)
	return s.More || slices.ContainsFunc(s.Known, func(k Source) bool { return k.ID == name || k.Digest == name || k.Ref == ref })
}

// Add takes in other sources, but for those that are already in had.
func (s *Sources) Add(other, had Sources) {
	if s.More || had.More {
		return
	}
	s.More = other.More
	s.Known = slices.Clip(s.Known) // a copy of s may be in use
	for _, source := range other.Known {
		switch {
		case slices.Contains(had.Known, source) || slices.Contains(s.Known, source):
		case len(had.Known)+len(s.Known) >= maxSources:
			s.More = true
			return
		default:
			s.Known = append(s.Known, source)
		}
	}
}
