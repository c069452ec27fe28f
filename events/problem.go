package events

import "fmt"

// ProblemContentType marks a [Problem].
const ProblemContentType = "application/problem+json"

// Problem is an RFC 9457 problem: the answer when there is no verdict. The
// caller must not go on.
type Problem struct {
	Title  string `json:"title"`
	Status int    `json:"status"`
	// Detail names the cause. It never echoes content.
	Detail string `json:"detail"`
}

func (p *Problem) Error() string {
	return fmt.Sprintf("%s (%d %s)", p.Detail, p.Status, p.Title)
}
