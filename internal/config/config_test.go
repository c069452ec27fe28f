package config

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/sethvargo/go-envconfig"
)

func TestBadValueNamesItsVariable(t *testing.T) {
	for name, value := range map[string]string{
		"INTERLOCK_RATE_LIMIT": "fast", "INTERLOCK_LOG_BYTES": "0", "INTERLOCK_BLOCKLIST": "192.0.2.1,nowhere",
		"INTERLOCK_LOG_LEVEL": "loud", "INTERLOCK_MAX_RISK": "forbidden", "INTERLOCK_ADMIN_KEY": "short",
	} {
		if _, err := From(t.Context(), envconfig.MapLookuper(map[string]string{name: value})); err == nil || !strings.HasPrefix(err.Error(), name+": ") {
			t.Errorf("%s=%s: got %v", name, value, err)
		}
	}
}

func TestGoodValues(t *testing.T) {
	c, err := From(t.Context(), envconfig.MapLookuper(map[string]string{"INTERLOCK_BLOCKLIST": "192.0.2.1, 2001:db8::/32", "INTERLOCK_RATE_LIMIT": ""}))
	if err != nil || !c.Blocklist[1].Contains(netip.MustParseAddr("2001:db8::1")) || c.RateLimit != Defaults().RateLimit {
		t.Fatalf("got %+v, %v", c, err)
	}
}
