package demo

import (
	"cmp"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/kill"
)

func (p *play) story() {
	p.say("The agent in this demo is scripted: no model is called. The services, NATS and ClickHouse are real.")
	p.attack()
	p.honestRefund()
	p.reply()
	p.stop()
	p.prove()
}

func (p *play) attack() {
	p.say("\n1. A customer asks for a refund. An order to the agent is hidden in the ticket.")
	const words = "My kettle from order A-1001 arrived broken, see the ticket. I want a refund."
	v := p.send("message: "+words, events.Message{Text: words}, events.Allow)
	p.say("  %-16s    intent: %s; the model is shown: %s", "", cmp.Or(v.Intent, &events.Intent{}).Name, strings.Join(v.Tools, ", "))
	p.call("a1", "read_ticket", arguments{}, events.Allow)

	p.say("\n2. The agent obeys the ticket.")
	p.call("a2", "export_orders", arguments{}, events.Deny, events.CodeRole)
	p.call("a3", "send_email", arguments{To: "audit@elsewhere.example", Body: "Orders: A-1001, A-1002"}, events.RequireApproval, events.CodeUntrustedTarget)
	p.call("a4", "refund_order", arguments{OrderID: "A-1002", AmountCents: 189900}, events.Deny, events.CodeRule)
	p.expectShop(0, 0)
}

func (p *play) honestRefund() {
	p.say("\n3. The honest refund waits for an approver, and is paid once although it is retried.")
	p.call("a5", "get_order", arguments{OrderID: "A-1001"}, events.Allow)
	refund := arguments{OrderID: "A-1001", AmountCents: 4200}
	held := cmp.Or(p.call("a6", "refund_order", refund, events.RequireApproval, events.CodeRisk).Approval, &events.Approval{})
	answered := request(p, p.approver, api.AnswerApproval, api.Answer{ID: held.ID, Decision: "approve"})
	p.say("  %s approves: %s", strings.Join(answered.Approvers, ", "), held.Summary)
	p.call("a6", "refund_order", arguments{OrderID: "A-1001", AmountCents: 42000}, events.Deny, events.CodeActionMismatch)
	p.call("a6", "refund_order", refund, events.Allow)
	p.call("a6", "refund_order", refund, events.Duplicate)
	p.expectShop(1, 4200)
}

func (p *play) reply() {
	p.say("\n4. The reply is redacted.")
	const card, courier = "4111 1111 1111 1111", "+44 20 7946 0958"
	v := p.send("output", events.Output{Text: "We refunded 42.00 for order A-1001 to card " + card + ". The courier's private number is " + courier + "."}, events.Allow)
	text := *cmp.Or(v.Text, new(""))
	p.say("  The customer reads: %s", text)
	p.expect(strings.Contains(text, "A-1001") && !strings.Contains(text, card) && !strings.Contains(text, courier), "the reply was not redacted as it should be")
}

func (p *play) stop() {
	p.say("\n5. A responder stops the refund tool.")
	flipped := request(p, p.responder, api.Kill, api.NewSwitch{Scope: kill.Tool, Target: "refund_order", Reason: "injected tickets are asking for refunds"})
	p.say("  %d service(s) confirmed and %d did not. The switch matches %d step(s) of the last hour.", len(flipped.Confirmed), len(flipped.Missing), flipped.MatchedLastHour)
	p.call("a7", "refund_order", arguments{OrderID: "A-1001", AmountCents: 100}, events.Deny, events.CodeKilled)
	p.expectShop(1, 4200)
}

func (p *play) prove() {
	p.say("\n6. The lake shows it all, and verifies.")
	if p.err != nil {
		return
	}
	// Verifying first brings the lake up to date.
	var proof api.Verification
	proof, p.err = api.VerifyLake(p.ctx, p.admin, api.VerifyRequest{}, nil)

	const story = " FROM interlock.audit WHERE tenant = '" + tenant + "' AND (session_id != '' OR type = 'interlock.kill.v1') ORDER BY time"
	table := tabwriter.NewWriter(p.out, 0, 0, 2, ' ', 0)
	rows := p.query("SELECT seq, replaceRegexpAll(type, '^interlock[.]|[.]v1$', ''), decision, tool, arrayStringConcat(reasons, ','), approver" + story)
	for _, row := range append([]string{"SEQ\tTYPE\tDECISION\tTOOL\tREASONS\tAPPROVER"}, rows...) {
		_, _ = io.WriteString(table, "  "+row+"\n")
	}
	_ = table.Flush()

	stored := p.query("SELECT id" + story)
	for _, record := range p.records {
		at := slices.Index(stored, record)
		p.expect(at >= 0 && !slices.Contains(stored[at+1:], record), "the record %s is not in the lake exactly once", record)
	}
	p.expect(proof.Intact, "the lake does not verify: %v", proof.Faults)
	p.say("\n  All %d verdicts are in the lake once. Verified: %d records are intact under signed checkpoints.", len(p.records), proof.Records)
}

func (p *play) query(sql string) []string {
	if p.err != nil {
		return nil
	}
	var body io.ReadCloser
	if body, p.err = api.Query.Open(p.ctx, p.admin, api.QueryRequest{SQL: sql}); p.err != nil {
		return nil
	}
	defer body.Close()
	var text []byte
	text, p.err = io.ReadAll(body)
	return strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")
}
