package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
)

func TestTheOperatorsCommandsTakeJSONWithNoSubcommand(t *testing.T) {
	t.Parallel()
	boss := as(newTenant(t, "").key("boss", api.Admin))
	for command, field := range map[string]string{"policy": "revisions", "key": "keys", "approvals": "approvals", "actions": "actions", "switches": "switches"} {
		contains(t, cli(t, 0, boss, command, "--json"), `"`+field+`": [`)
	}
	contains(t, cli(t, 2, as(admin), "key", "create", "--name", "n", "--role", "agent"), "--tenant")
}

func TestResumeTakesTheWordsOfTheKill(t *testing.T) {
	t.Parallel()
	tn := newTenant(t, shopTools)
	s, responder := tn.session("u"), as(tn.key("rita", api.Responder))
	s.call("1", "read_ticket", `{}`).allowed()
	contains(t, cli(t, 0, responder, "kill", "tool", "raed_ticket", "--reason", "drill"), tn.name, "typo")
	lacks(t, cli(t, 0, responder, "kill", "tool", "read_ticket", "--reason", "drill"), "typo")
	cli(t, 0, responder, "resume", "tool", "raed_ticket")
	contains(t, cli(t, 2, responder, "resume", "writes"), "no such switch")
	s.call("2", "read_ticket", `{}`).denied(events.CodeKilled)
	cli(t, 0, responder, "resume", "tool", "read_ticket")
	s.call("3", "read_ticket", `{}`).allowed()
}

func TestSearchTakesWhatItsTablePrints(t *testing.T) {
	t.Parallel()
	tn := newTenant(t, "")
	s := tn.session("u")
	said, heard := s.say("Hello").Record, s.output("Hello").Record
	tn.lake("1", "1")
	analyst := as(tn.key("ann", api.Analyst))
	found := cli(t, 0, analyst, "search", "--type", "output", "--decision", "allow", "--from", time.Now().AddDate(0, 0, -1).Format(time.DateOnly))
	equal(t, strings.Contains(found, heard) && !strings.Contains(found, said), true)
	contains(t, cli(t, 0, analyst, "search", "--from", time.Now().Add(2*time.Hour).Format(time.DateTime)), "No record")
	contains(t, cli(t, 2, analyst, "search", "--decision", "denied"), "require_approval")
	contains(t, cli(t, 2, analyst, "search", "--from", "31/01/2027"), "2027-01-31")
}
