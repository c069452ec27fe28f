// Package config reads Interlock's settings from the environment.
package config

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sethvargo/go-envconfig"

	"github.com/interlock-guard/interlock/internal/duration"
)

const prefix = "INTERLOCK_"

// BuiltInPolicy stands in place of a file for the policy that has no tools.
const BuiltInPolicy = "(built-in)"

// Config holds every setting. Each variable's name begins with INTERLOCK_, and
// with _FILE at its end it names a file that holds the value.
type Config struct {
	// Data is the folder of the embedded set-up.
	Data string `env:"DATA"`
	// Listen is the address of the HTTP API, and of health and metrics. Only a
	// process with the gateway or the console has one by default.
	Listen string `env:"LISTEN"`
	// TLSCert and TLSKey, in PEM, make that address HTTPS.
	TLSCert string `env:"TLS_CERT"`
	TLSKey  string `env:"TLS_KEY"`
	// Policy is the file that the control service starts with, or [BuiltInPolicy].
	Policy string `env:"POLICY"`

	NATSURL       string `env:"NATS_URL"`
	ClickHouseURL string `env:"CLICKHOUSE_URL"`
	// AdminKey is the instance's admin key, which the control service registers.
	AdminKey string `env:"ADMIN_KEY"`

	// URL and Key are how a command finds its server.
	URL string `env:"URL"`
	Key string `env:"KEY"`

	// MaxRisk is this environment's ceiling: no riskier tool is shown or released.
	MaxRisk string `env:"MAX_RISK, default=high"`
	// RateLimit is the requests a second of one key at one gateway.
	RateLimit int `env:"RATE_LIMIT, default=100000"`
	// Blocklist holds the addresses that the gateway refuses.
	Blocklist []Network `env:"BLOCKLIST"`
	// LogBytes bounds each of the LOG streams.
	LogBytes int64 `env:"LOG_BYTES, default=17179869184"`
	// Horizon is how long LOG keeps what the lake has, and so how long a finished action's id is remembered.
	Horizon duration.Duration `env:"HORIZON, default=7d"`
	// Replicas is on how many NATS servers each stream is kept.
	Replicas int `env:"REPLICAS, default=1"`
	// WebhookSecret signs the calls to the policy's approval webhook.
	WebhookSecret string `env:"WEBHOOK_SECRET"`

	// PublicURL is where clients reach the gateway. Tokens name it as their audience.
	PublicURL string `env:"PUBLIC_URL"`
	// MCPOrigins are those from which a request to /mcp may come, if it names one.
	MCPOrigins []string `env:"MCP_ORIGINS"`
	OIDC       OIDC     `env:", prefix=OIDC_"`

	// ChatURL is the base URL of the chat proxy's upstream, and ChatKey its API key.
	ChatURL string `env:"CHAT_URL"`
	ChatKey string `env:"CHAT_KEY"`

	// SigningKey signs checkpoints. Without it, the audit service keeps one in Data.
	SigningKey string `env:"SIGNING_KEY"`
	// CheckpointEvery is how often the trees that grew are signed.
	CheckpointEvery duration.Duration `env:"CHECKPOINT_EVERY, default=1m"`
	// How long the lake keeps content of each risk, and records. 0s is for good.
	KeepLow     duration.Duration `env:"KEEP_CONTENT_LOW, default=7d"`
	KeepMedium  duration.Duration `env:"KEEP_CONTENT_MEDIUM, default=30d"`
	KeepHigh    duration.Duration `env:"KEEP_CONTENT_HIGH, default=90d"`
	KeepRecords duration.Duration `env:"KEEP_RECORDS, default=0s"`

	LogLevel slog.Level `env:"LOG_LEVEL, default=info"`
}

// OIDC says whose tokens are believed. With no issuer, nobody's are.
type OIDC struct {
	Issuer string `env:"ISSUER"`
	// Audience is taken for every MCP server, beside each one's own address.
	Audience string `env:"AUDIENCE"`
	// ClientID and ClientSecret are the console's. Without an id, only keys sign in.
	ClientID     string `env:"CLIENT_ID"`
	ClientSecret string `env:"CLIENT_SECRET"`
	// Tenant is everyone's, if set; else the token's TenantClaim names it.
	Tenant      string `env:"TENANT"`
	TenantClaim string `env:"TENANT_CLAIM, default=tenant"`
	RolesClaim  string `env:"ROLES_CLAIM, default=roles"`
}

// Load reads the process's environment.
func Load(ctx context.Context) (Config, error) { return From(ctx, envconfig.OsLookuper()) }

// Defaults are the settings when the environment has none.
func Defaults() Config {
	c, _ := From(context.Background(), envconfig.MapLookuper(nil))
	return c
}

// From reads any source of variables. An error names the variable.
func From(ctx context.Context, source envconfig.Lookuper) (Config, error) {
	var c Config
	tracked := &lastLookup{source: source}
	if err := envconfig.ProcessWith(ctx, &envconfig.Config{Target: &c, Lookuper: tracked}); err != nil {
		return c, fmt.Errorf("%s: %w", tracked.name, errors.Unwrap(err))
	}
	if tracked.err != nil {
		return c, tracked.err
	}
	if c.Data == "" {
		// With no home, the folder is below the working directory.
		home, _ := os.UserHomeDir()
		c.Data = filepath.Join(home, ".interlock")
	}
	return c, c.check()
}

func (c Config) check() error {
	switch {
	case !slices.Contains([]string{"low", "medium", "high"}, c.MaxRisk):
		return errors.New(prefix + "MAX_RISK: must be low, medium or high")
	case c.OIDC.Issuer != "" && !strings.HasPrefix(c.PublicURL, "http"):
		return errors.New(prefix + "PUBLIC_URL: must be the gateway's address once " + prefix + "OIDC_ISSUER is set")
	case c.RateLimit < 1:
		return errors.New(prefix + "RATE_LIMIT: must be at least 1")
	case c.LogBytes < 1:
		return errors.New(prefix + "LOG_BYTES: must be at least 1")
	case c.Horizon == 0:
		return errors.New(prefix + "HORIZON: must be longer than 0s")
	case c.Replicas < 1 || c.Replicas > 5:
		return errors.New(prefix + "REPLICAS: must be from 1 to 5")
	case c.CheckpointEvery == 0:
		return errors.New(prefix + "CHECKPOINT_EVERY: must be longer than 0s")
	case c.AdminKey != "" && len(c.AdminKey) < 20:
		return errors.New(prefix + "ADMIN_KEY: must have at least 20 characters")
	}
	return nil
}

// lastLookup remembers which variable was read last, because the library's
// errors name the field and not the variable. An empty one counts as unset.
type lastLookup struct {
	source envconfig.Lookuper
	name   string
	err    error // of the files that could not be read
}

func (l *lastLookup) Lookup(key string) (string, bool) {
	l.name = prefix + key
	value, err := read(l.source, l.name)
	l.err = errors.Join(l.err, err)
	return value, value != ""
}

// Network is an address or a range of them.
type Network struct{ netip.Prefix }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (n *Network) UnmarshalText(text []byte) error {
	s := strings.TrimSpace(string(text))
	if addr, err := netip.ParseAddr(s); err == nil {
		n.Prefix = netip.PrefixFrom(addr, addr.BitLen())
		return nil
	}
	var err error
	if n.Prefix, err = netip.ParsePrefix(s); err != nil {
		return fmt.Errorf("%q is neither an address nor a range such as 192.0.2.0/24", s)
	}
	return nil
}
