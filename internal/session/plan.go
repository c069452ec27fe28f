package session

// Plan is the accepted plan of a turn.
type Plan struct {
	Digest string `json:"digest"`
	Steps  []Step `json:"steps"`
}

// Step is one call that the plan foresees.
type Step struct {
	Tool string `json:"tool"`
	// Arguments are digests of those that the plan fixed, by digests of their names.
	Arguments map[string]string `json:"arguments,omitempty"`
	// Late marks a side effect that the model added to its plan after it had read
	// untrusted text. It covers no call, or a fooled model could plan its way out.
	Late bool `json:"late,omitzero"`
	// Spent marks a write that was released, and By is the digest of its action id.
	Spent bool   `json:"spent,omitzero"`
	By    string `json:"by,omitempty"`
}

// apply uses a step up, or gives back that of a write that failed.
func (p *Plan) apply(c *Change) {
	if c.Spent > 0 && c.Spent <= len(p.Steps) {
		p.Steps[c.Spent-1].Spent, p.Steps[c.Spent-1].By = true, c.SpentBy
	}
	for i := 0; c.Freed != "" && i < len(p.Steps); i++ {
		if p.Steps[i].By == c.Freed {
			p.Steps[i].Spent, p.Steps[i].By = false, ""
		}
	}
}

// Find returns the step, counted from 1, that covers a call, or 0. Of several it
// takes the one that fixes the most, and leaves the looser for other calls.
func (p *Plan) Find(tool string, arguments map[string]string) int {
	found := 0
	for i, step := range p.Steps {
		if step.covers(tool, arguments) && (found == 0 || len(step.Arguments) > len(p.Steps[found-1].Arguments)) {
			found = i + 1
		}
	}
	return found
}

func (s Step) covers(tool string, arguments map[string]string) bool {
	if s.Tool != tool || s.Late || s.Spent {
		return false
	}
	for name, value := range s.Arguments {
		if arguments[name] != value {
			return false
		}
	}
	return true
}
