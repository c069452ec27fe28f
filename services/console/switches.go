package console

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/kill"
	"github.com/interlock-guard/interlock/internal/record"
)

type board struct {
	// Switches has the newest first, and breakers last: attackers trip those.
	Switches []kill.Switch
	Total    int
	Scopes   []kill.Scope
	Lives    []string
	// History leads to the records of earlier switches.
	History string
}

// switchesPage asks nothing of the lake, so that it works while that is down.
var switchesPage = page[board]{"switches", "switches", "Kill switches", func(v *visit) (board, error) {
	const shown = 200
	list, err := ask(v, api.ListSwitches, api.None{})
	slices.SortFunc(list.Switches, func(a, b kill.Switch) int {
		if a.Breaker != b.Breaker {
			return map[bool]int{true: 1, false: -1}[a.Breaker]
		}
		return b.CreatedAt.Compare(a.CreatedAt)
	})
	return board{
		Switches: list.Switches[:min(len(list.Switches), shown)], Total: len(list.Switches),
		Scopes:  slices.DeleteFunc(slices.Clone(kill.Scopes), func(s kill.Scope) bool { return s == kill.Global && !v.Who.Instance }),
		Lives:   []string{"15m", "1h", "24h", "7d"},
		History: v.linkWith("records", map[string][]string{"type": {string(record.TypeKill), string(record.TypeResume)}}, "range", "30d"),
	}, err
}}

// Stops words what a scope stops.
func (*visit) Stops(scope kill.Scope) string {
	if words, ok := stopped[scope]; ok {
		return words
	}
	return string(scope)
}

var stopped = map[kill.Scope]string{
	kill.Global: "everything, in all tenants", kill.Tenant: "the whole tenant", kill.Writes: "all side effects",
	kill.Egress: "all outside requests", kill.Server: "MCP server",
}

func flip(v *visit) (notice, error) {
	want := api.NewSwitch{Scope: kill.Scope(v.Form("scope")), Target: v.Form("target"), Reason: v.Form("reason")}
	if ttl := v.Form("ttl"); ttl != "" && want.TTL.UnmarshalText([]byte(ttl)) != nil {
		return notice{}, api.Errorf(http.StatusBadRequest, "ttl is a duration such as 15m or 24h")
	}
	began := time.Now()
	flipped, err := ask(v, api.Kill, want)
	done := notice{Confirmation: flipped.Confirmation, Text: fmt.Sprintf(
		"The switch is on, after %d ms. Steps of the last hour that it would have stopped: %d.", time.Since(began).Milliseconds(), flipped.MatchedLastHour)}
	if flipped.MatchedLastHour == 0 && want.Scope.Targeted() {
		done.Warning = "No recent step matches it. Check the target for a typo."
	}
	if err == nil {
		v.query = nil // it may have filled in the form
	}
	return done, err
}

func lift(v *visit) (notice, error) {
	lifted, err := ask(v, api.Resume, api.ByID{ID: v.Form("switch")})
	return notice{Text: "The switch is lifted.", Confirmation: lifted.Confirmation}, err
}
