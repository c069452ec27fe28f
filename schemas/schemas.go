// Package schemas embeds the JSON Schemas that events and policies are checked
// against.
package schemas

import "embed"

// FS holds the schemas of events, of a policy and its sections, and of its tests.
//
//go:embed events policy *.json
var FS embed.FS
