package api

// DryRun is what a sandboxed tool did to a copy of its folder.
type DryRun struct {
	ExitCode int          `json:"exit_code"`
	Changes  []FileChange `json:"changes"`
	// Error says why it did not finish. What the tool would change is then not known.
	Error string `json:"error,omitempty"`
}

// FileChange is one file that a sandboxed tool changes.
type FileChange struct {
	Path string     `json:"path"`
	Kind ChangeKind `json:"kind"`
	// Bytes is its size afterwards.
	Bytes int `json:"bytes"`
}

// ChangeKind is what happens to a file.
type ChangeKind string

// The kinds of change.
const (
	Created  ChangeKind = "created"
	Modified ChangeKind = "modified"
	Deleted  ChangeKind = "deleted"
)
