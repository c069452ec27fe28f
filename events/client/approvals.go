package client

import (
	"context"
	"net/http"
	"net/url"
)

type approval struct {
	State string `json:"state"`
}

type answer struct {
	Decision string `json:"decision"`
	User     string `json:"user"`
}

// Await waits until an approval is answered, expires or is voided, and reports
// whether it was given. If so, send the same call again.
func (c *Client) Await(ctx context.Context, approvalID string) (bool, error) {
	for {
		a, err := exchange[approval, answer](ctx, c, http.MethodGet, approvalPath(approvalID)+"?wait=30s", "application/json", nil)
		if err != nil || a.State != "pending" {
			return err == nil && a.State == "approved", err
		}
	}
}

// Confirm passes on the user's answer to an approval that is theirs to give.
func (c *Client) Confirm(ctx context.Context, approvalID, user string, yes bool) error {
	body := answer{Decision: "reject", User: user}
	if yes {
		body.Decision = "approve"
	}
	_, err := exchange[approval](ctx, c, http.MethodPost, approvalPath(approvalID), "application/json", &body)
	return err
}

func approvalPath(id string) string { return "/v1/approvals/" + url.PathEscape(id) }
