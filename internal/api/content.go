package api

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/record"
)

// ContentQuery asks for records with their redacted content, oldest first.
type ContentQuery struct {
	From    time.Time `json:"from,omitzero"`
	To      time.Time `json:"to,omitzero"`
	Session []string  `json:"session,omitempty"`
	After   string    `json:"after,omitempty"`
	// Purpose goes on record before any content is shown.
	Purpose string `json:"purpose"`
}

// OriginalRequest asks for the event behind a record, as it was sent.
type OriginalRequest struct {
	Record  string `json:"record"`
	Purpose string `json:"purpose"`
}

// Original is the data of an event, with nothing masked.
type Original struct {
	Record    string         `json:"record"`
	Type      events.Type    `json:"type"`
	SessionID string         `json:"session_id"`
	Data      jsontext.Value `json:"data"`
}

// ArchiveQuery asks for a session's records in the lake, from the record with
// the id From on, or after a cursor.
type ArchiveQuery struct {
	Session string `json:"session"`
	From    string `json:"from"`
	After   string `json:"after"`
}

// Sealed is a record whose content is not opened. That is empty once it has expired.
type Sealed struct {
	Meta    record.Meta `json:"meta"`
	Content []byte      `json:"content"`
}

// Archive is a page of records, oldest first.
type Archive struct {
	Records []Sealed `json:"records"`
	Next    string   `json:"next"`
}

// The routes to the content in the lake.
var (
	ReadContent = route[ContentQuery, Page](Spec{
		Pattern: "GET /v1/records/content", Summary: "Read records with their redacted content, for a stated purpose", Service: "audit", Roles: investigators,
	})
	ReadOriginal = route[OriginalRequest, Original](Spec{
		Pattern: "POST /v1/records/{record}/original", Summary: "Read an event as it was sent, for a stated purpose", Service: "audit", Roles: responders,
	})
	// ReadArchive is for the history service.
	ReadArchive = between[ArchiveQuery, Archive]("audit", "archive")
)
