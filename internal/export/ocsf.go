package export

import (
	"cmp"
	"slices"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
)

const ocsfVersion = "1.8.0"

// The OCSF classes that records map to.
const (
	classDetection    = 2004
	classDataSecurity = 2006
	classAPIActivity  = 6003
)

type ocsfEvent struct {
	CategoryUID  int          `json:"category_uid"`
	ClassUID     int          `json:"class_uid"`
	ActivityID   int          `json:"activity_id"`
	ActivityName string       `json:"activity_name"`
	TypeUID      int          `json:"type_uid"`
	SeverityID   int          `json:"severity_id"`
	Time         int64        `json:"time"`
	Metadata     ocsfMetadata `json:"metadata"`

	// The profile security_control.
	ActionID      int        `json:"action_id"`
	DispositionID int        `json:"disposition_id"`
	Policy        *ocsfNamed `json:"policy,omitzero"`

	FindingInfo *ocsfFinding `json:"finding_info,omitzero"`
	Actor       *ocsfActor   `json:"actor,omitzero"`
	API         *ocsfAPI     `json:"api,omitzero"`
	SrcEndpoint *ocsfNamed   `json:"src_endpoint,omitzero"`

	// Unmapped is the whole record, so that the mapping loses nothing.
	Unmapped *api.Record `json:"unmapped"`
}

type ocsfMetadata struct {
	Version        string      `json:"version"`
	Product        ocsfProduct `json:"product"`
	Profiles       []string    `json:"profiles"`
	UID            string      `json:"uid"`
	TenantUID      string      `json:"tenant_uid"`
	CorrelationUID string      `json:"correlation_uid,omitempty"`
	EventCode      events.Type `json:"event_code"`
}

type ocsfProduct struct {
	Name       string `json:"name"`
	VendorName string `json:"vendor_name"`
}

type ocsfNamed struct {
	Name    string `json:"name,omitempty"`
	UID     string `json:"uid,omitempty"`
	Version string `json:"version,omitempty"`
}

type ocsfFinding struct {
	UID   string   `json:"uid"`
	Title string   `json:"title"`
	Types []string `json:"types"`
}

type ocsfActor struct {
	AppName string     `json:"app_name,omitempty"`
	User    ocsfNamed  `json:"user"`
	Session *ocsfNamed `json:"session,omitzero"`
}

type ocsfAPI struct {
	Operation string     `json:"operation"`
	Request   *ocsfNamed `json:"request,omitzero"`
}

// toOCSF makes one event of a record. A tool call is always API Activity. Any
// other step is a finding if something was found or it was not allowed.
func toOCSF(r *api.Record) ocsfEvent {
	e := ocsfEvent{
		Time: r.Time.UnixMilli(), Unmapped: r,
		Metadata: ocsfMetadata{
			Version: ocsfVersion, Product: ocsfProduct{"Interlock", "Interlock"}, Profiles: []string{"security_control"},
			UID: r.ID, TenantUID: r.Tenant, CorrelationUID: r.SessionID, EventCode: r.Type,
		},
	}
	if r.PolicyVersion != "" {
		e.Policy = &ocsfNamed{Name: "interlock", Version: r.PolicyVersion}
	}
	e.ActionID, e.DispositionID, e.SeverityID = outcome(r)

	types := findingTypes(r)
	onlyData := len(types) > 0 && !slices.Contains(types, "INJECTION")
	for _, code := range r.Reasons {
		types = append(types, string(code))
	}
	if r.Type != events.TypeToolCall && len(types) > 0 {
		e.ClassUID, e.ActivityID, e.ActivityName = classDetection, 1, "Create"
		if onlyData {
			e.ClassUID = classDataSecurity
		}
		e.SeverityID = max(e.SeverityID, 2)
		e.FindingInfo = &ocsfFinding{UID: r.ID, Title: join(types), Types: types}
	} else {
		e.ClassUID, e.ActivityID, e.ActivityName = classAPIActivity, 99, string(r.Type)
		e.API = &ocsfAPI{Operation: cmp.Or(r.Tool, string(r.Type)), Request: withUID(cmp.Or(r.ActionID, r.EventID))}
		e.Actor = &ocsfActor{AppName: r.AgentID, User: ocsfNamed{Name: r.Actor, UID: cmp.Or(r.UserRef, r.KeyID, "interlock")}, Session: withUID(r.SessionID)}
		e.SrcEndpoint = &ocsfNamed{Name: cmp.Or(r.EventSource, "interlock")}
	}
	e.CategoryUID, e.TypeUID = e.ClassUID/1000, e.ClassUID*100+e.ActivityID
	return e
}

func outcome(r *api.Record) (action, disposition, severity int) {
	switch {
	case r.Decision == events.Deny:
		return 2, 2, 3 // denied, blocked, medium
	case r.Decision == events.Duplicate:
		return 2, 2, 1 // denied, blocked, informational
	case r.Decision == events.RequireApproval:
		return 2, 14, 2 // denied, delayed, low
	case r.WouldDecide != "" && r.WouldDecide != events.Allow:
		return 3, 1, 3 // observed, allowed, medium
	case r.Approver != "" && r.Type == events.TypeToolCall:
		return 1, 8, 1 // allowed, approved, informational
	}
	return 1, 1, 1 // allowed, allowed, informational
}

func withUID(uid string) *ocsfNamed {
	if uid == "" {
		return nil
	}
	return &ocsfNamed{UID: uid}
}
