package bus

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"strings"
)

// Shards is the number of LOG streams. It is part of the stored format.
const Shards = 4

// Acts is the subject of operators' acts on CONTROL. Each is a record.
const Acts = "control.act"

// Shard is one of the LOG streams. All of a tenant's records are on one, so
// they have one order. Its subjects are:
//
//	log.N.record.TENANT.SESSION      the records of a session
//	log.N.record.TENANT.acts         the records that belong to no session
//	log.N.entry.TENANT.KIND.KEY...   an action, a budget, ...: the last message is its state
//	log.N.fence                      written by every kill
//	log.N.guard                      carries the expectation that the fence has not moved
type Shard int

// Stream is the stream's name.
func (s Shard) Stream() string { return "LOG_" + strconv.Itoa(int(s)) }

// Records matches every record of the shard, and nothing else.
func (s Shard) Records() string { return s.prefix() + "record.>" }

// Entries matches every tenant's entries under a key, which may have wildcards.
func (s Shard) Entries(key string) string { return s.prefix() + "entry.*." + key }

// Fence is the subject that every kill writes.
func (s Shard) Fence() string { return s.prefix() + "fence" }

// Guard is the subject of the message that expects the fence.
func (s Shard) Guard() string { return s.prefix() + "guard" }

// Parse takes one of the shard's subjects apart. kind is "record", "entry",
// "fence" or "guard", and rest is a session's token or an entry's key.
func (s Shard) Parse(subject string) (kind string, home Home, rest string) {
	kind, rest, _ = strings.Cut(strings.TrimPrefix(subject, s.prefix()), ".")
	token, rest, _ := strings.Cut(rest, ".")
	return kind, Home{Shard: s, Token: token}, rest
}

func (s Shard) prefix() string { return "log." + strconv.Itoa(int(s)) + "." }

// Home is where a tenant lives on the bus.
type Home struct {
	Shard
	// Token stands for the tenant in a subject, whatever its name holds.
	Token string
}

// HomeOf finds a tenant's home.
func HomeOf(tenant string) Home {
	sum := sha256.Sum256([]byte(tenant))
	return Home{Shard: Shard(sum[0] % Shards), Token: hex.EncodeToString(sum[1:17])}
}

// Session is the subject of a session's records. token must be a digest.
func (h Home) Session(token string) string { return h.prefix() + "record." + h.Token + "." + token }

// Acts is the subject of the tenant's records that belong to no session.
func (h Home) Acts() string { return h.Session("acts") }

// Entry is the subject of an entry. key must be made of fixed words and digests.
func (h Home) Entry(key string) string { return h.prefix() + "entry." + h.Token + "." + key }

// StepsFor is the subject of the events that wait for a service.
func StepsFor(service string) string { return "steps." + service }
