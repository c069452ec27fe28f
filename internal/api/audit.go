package api

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

var investigators = []Role{Analyst, Responder}

// The routes that prove the lake.
var (
	Query = stream[QueryRequest](Spec{
		Pattern: "POST /v1/query", Service: "audit", InstanceOnly: true,
		Summary: "Run read-only SQL on the lake",
	})
	Verify = stream[VerifyRequest](Spec{
		Pattern: "POST /v1/audit/verify", Service: "audit", Roles: investigators,
		Summary: "Check the lake; a line of JSON a second, of which the last is done",
	})
	GetAuditStatus = route[None, AuditStatus](Spec{
		Pattern: "GET /v1/audit", Service: "audit", Roles: investigators,
		Summary: "The lake's lag, public keys, newest checkpoints and last verification",
	})
	SignCheckpoints = route[None, AuditStatus](Spec{
		Pattern: "POST /v1/audit/checkpoints", Service: "audit", Roles: investigators,
		Summary: "Bring the lake up to date and sign it now",
	})
	RotateSigningKey = route[None, AuditStatus](Spec{
		Pattern: "POST /v1/audit/keys", Service: "audit", InstanceOnly: true,
		Summary: "Sign every tree with a new key, and retire the others",
	})
	Prove = route[ProveRequest, Proof](Spec{
		Pattern: "GET /v1/records/{id}/proof", Service: "audit", Roles: investigators,
		Summary: "A proof of one record that can be checked offline",
	})
)

// QueryRequest is SQL for the lake.
type QueryRequest struct {
	SQL string `json:"sql"`
	// JSON asks for an object a row, in place of tab-separated values.
	JSON bool `json:"json,omitzero"`
}

// VerifyRequest adds what the caller trusts to what the service knows.
type VerifyRequest struct {
	// Checkpoints are signed notes, exported earlier, that the lake must extend.
	Checkpoints []string `json:"checkpoints,omitempty"`
	// PublicKeys replace those that the service lists.
	PublicKeys []string `json:"public_keys,omitempty"`
}

// Verification is the outcome of a check of the lake, or its progress.
type Verification struct {
	Done   bool      `json:"done"`
	Intact bool      `json:"intact"`
	Time   time.Time `json:"time"`

	Tenants     int   `json:"tenants"`
	Records     int64 `json:"records"`
	Checkpoints int64 `json:"checkpoints"`
	// Unproven counts the rows that no checkpoint covers. Only the audit service
	// can vouch for those, so it is zero when the service checks.
	Unproven int64 `json:"unproven"`
	// Faults has, for each tenant, the first bad record and a bad checkpoint.
	Faults []Fault `json:"faults"`
}

// Fault is a sign of tampering.
type Fault struct {
	Tenant string    `json:"tenant,omitempty"`
	Kind   FaultKind `json:"kind"`
	// Seq and Record name the first bad record, where the fault is in one.
	Seq    *uint64 `json:"seq,omitzero"`
	Record string  `json:"record,omitempty"`
	Detail string  `json:"detail"`
}

// FaultKind says what was done.
type FaultKind string

// The kinds of fault.
const (
	FaultChanged    FaultKind = "changed"
	FaultRemoved    FaultKind = "removed"
	FaultAdded      FaultKind = "added"
	FaultCheckpoint FaultKind = "checkpoint"
	FaultRollup     FaultKind = "rollup"
	FaultTable      FaultKind = "table"
)

func (f Fault) String() string {
	where := ""
	if f.Tenant != "" {
		where = fmt.Sprintf("tenant %q", f.Tenant)
	}
	if f.Seq != nil {
		where += fmt.Sprintf(", seq %d", *f.Seq)
	}
	if f.Record != "" {
		where += fmt.Sprintf(", record %q", f.Record)
	}
	if where == "" {
		return f.Detail
	}
	return where + ": " + f.Detail
}

// VerifyLake calls [Verify] and waits for the outcome. An error means that the
// lake could not be checked. progress may be nil.
func VerifyLake(ctx context.Context, c Client, req VerifyRequest, progress func(Verification)) (Verification, error) {
	body, err := Verify.Open(ctx, c, req)
	if err != nil {
		return Verification{}, err
	}
	defer body.Close()
	for lines := jsontext.NewDecoder(body); ; {
		var v Verification
		if json.UnmarshalDecode(lines, &v) != nil {
			return Verification{}, errors.New("the check broke off; the audit service's log has the cause")
		}
		if v.Done {
			return v, nil
		}
		if progress != nil {
			progress(v)
		}
	}
}

// AuditStatus is the state of the lake, for the tenants that the caller sees.
type AuditStatus struct {
	// LagSeconds is the age of the oldest message that the lake still lacks.
	LagSeconds  float64      `json:"lag_seconds"`
	Keys        []SigningKey `json:"keys"`
	Checkpoints []Checkpoint `json:"checkpoints"`
	// Verified is the last check that had only the service's own keys and checkpoints.
	Verified *Verification `json:"verified,omitzero"`
}

// SigningKey is the public half of a key that signs checkpoints.
type SigningKey struct {
	Public  string    `json:"public"`
	Added   time.Time `json:"added"`
	Retired time.Time `json:"retired,omitzero"`
}

// Checkpoint is a tenant's newest.
type Checkpoint struct {
	Tenant string    `json:"tenant"`
	Number int64     `json:"number"`
	Size   int64     `json:"size"`
	Time   time.Time `json:"time"`
	// Note is the signed form.
	Note string `json:"note"`
}

// ProveRequest names a record by the id in its verdict.
type ProveRequest struct {
	ID string `json:"id"`
}

// Proof holds a C2SP tlog-proof.
type Proof struct {
	Proof string `json:"proof"`
}
