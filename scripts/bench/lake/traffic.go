package main

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/google/uuid"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/vault"
)

const (
	openSessions = 500 // whose steps are interleaved
	documents    = 100_000
	span         = 30 * 24 * time.Hour
	// Every session reads this document, and one of the others.
	commonDocument = "kb-refunds"
)

// turn is the steps of each session.
var turn = []events.Type{
	events.TypeMessage, events.TypeContext, events.TypePlan,
	events.TypeToolCall, events.TypeToolResult, events.TypeToolCall, events.TypeToolResult, events.TypeOutput,
}

var tools = []string{"read_ticket", "get_order", "fetch_page", "send_email", "grant_credit", "refund_order"}

// traffic makes a tenant's records, each from its number alone.
type traffic struct {
	tenant string
	key    vault.Key
	total  int
	end    time.Time
}

func (t traffic) sessions() int { return max(t.total/len(turn)/openSessions, 1) * openSessions }

func sessionID(session int) string {
	return randomHex(rand.New(rand.NewPCG(uint64(session), 1)), 32)
}

func document(session int) string { return fmt.Sprint("kb-", session*7919%documents) }

func customer(session int) string { return fmt.Sprintf("customer%d@mail.example", session%200_000) }

func randomHex(random *rand.Rand, digits int) string {
	return hex.EncodeToString(randomBytes(random, digits/2))
}

func randomBytes(random *rand.Rand, n int) []byte {
	b := make([]byte, 0, n+8)
	for len(b) < n {
		b = binary.LittleEndian.AppendUint64(b, random.Uint64())
	}
	return b[:n]
}

// record returns the metadata and the stand-in for sealed content.
func (t traffic) record(n int) (*record.Meta, []byte) {
	session := n/(openSessions*len(turn))*openSessions + n%openSessions
	step := n / openSessions % len(turn)
	own, shared := rand.New(rand.NewPCG(uint64(n), 2)), rand.New(rand.NewPCG(uint64(session), 3))
	at := t.end.Add(-span / time.Duration(t.total) * time.Duration(t.total-n)).Truncate(time.Microsecond)
	id := uuid.UUID(randomBytes(own, 16))
	binary.BigEndian.PutUint64(id[:], uint64(at.UnixMilli())<<16|0x7000)

	m := &record.Meta{
		ID: id.String(), Time: at.UTC(), Tenant: t.tenant, Type: turn[step],
		SessionID: sessionID(session), EventID: randomHex(own, 26), EventSource: "shop", TraceID: randomHex(shared, 32),
		UserRef: randomHex(shared, 32), AgentID: fmt.Sprint("agent-", session%4), Roles: []string{"customer"}, KeyID: "3f9a1c2e",
		Decision: events.Allow, Tainted: step > 0, Intent: "refund", IntentDigest: "8d1e55c0a7b34f12",
		LatencyMicros: 300 + int64(own.ExpFloat64()*400), Model: "model-a", PolicyVersion: "c41d8cd98f00b204", DetectorVersion: "1",
	}
	switch m.Type {
	case events.TypeMessage:
		m.Score, m.ValueDigests = float64(own.IntN(100))/1000, []string{t.key.Value(customer(session))}
	case events.TypeContext:
		m.Sources = []record.Source{
			{ID: commonDocument, Kind: "document", Digest: "5be1d0c7a9f2446e8c03b7d1e2a4f698"},
			{ID: document(session), Kind: "document", Digest: randomHex(own, 32)},
		}
	case events.TypeToolCall, events.TypeToolResult:
		call := rand.New(rand.NewPCG(uint64(session), uint64(10+(step+1)/2)))
		m.Tool, m.Effect, m.Risk = tools[call.IntN(len(tools))], "read", "low"
		m.ActionID, m.ArgsDigest, m.ValueDigests = randomHex(call, 24), randomHex(call, 32), []string{randomHex(call, 16)}
		if m.Type == events.TypeToolCall && own.IntN(20) == 0 {
			m.Decision, m.Reasons, m.Rules = events.Deny, []events.Code{events.CodeRule}, []string{fmt.Sprint("rule-", own.IntN(5))}
		}
	case events.TypeOutput:
		m.TokensIn, m.TokensOut = 500+own.Int32N(2000), own.Int32N(300)
		if own.IntN(5) == 0 {
			m.Findings = []events.Finding{{Type: "EMAIL_ADDRESS", Start: 12, End: 33, Rule: "email"}}
		}
	}
	sealed := randomBytes(own, 100+own.IntN(200))
	m.ContentDigest = record.ContentDigest(sealed)
	return m, sealed
}
