// Package schemas embeds the JSON Schemas that events and policies are checked
// against.
package schemas

import "embed"

// FS holds events/*.json, policy.json and the sections under policy/.
//
//go:embed events policy policy.json
var FS embed.FS
