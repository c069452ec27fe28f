package bus

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/nats-io/nkeys"
	"golang.org/x/crypto/bcrypt"
)

const (
	serviceAccount = "INTERLOCK"
	// authTimeout is longer than a client waits. While no gateway runs, a client
	// so meets a timeout, which it retries, and not a refusal, which it does not.
	authTimeout = 10 // seconds

	// OpenSeat asks the embedded server to make a seat's account. A cluster has
	// them in its file, and does not answer.
	OpenSeat = "seats.open"
)

// Seat is the NATS account of one API key, counted from 1. It is linked to the
// services' account by these subjects alone:
//
//	interlock.events.>    →  seat.N.events.>
//	interlock.kill.>      →  seat.N.kill.>
//	interlock.resume.>    →  seat.N.resume.>
//	interlock.verdicts.>  ←  feed.N.>
//
// So the server itself says who sent a message, a reply subject means nothing
// outside its sender's account, and a revoked key is left in an empty room.
type Seat int

// Topic is what a caller may send.
type Topic string

// The topics.
const (
	Events Topic = "events"
	Kill   Topic = "kill"
	Resume Topic = "resume"
)

var topics = []Topic{Events, Kill, Resume}

const (
	fromSeats = "seat.>"
	toSeats   = "feed.>"
	verdicts  = "interlock.verdicts.>"
)

// Outside matches the topic in a caller's account.
func (t Topic) Outside() string { return "interlock." + string(t) + ".>" }

// Inside matches the topic, from any seat, in the services' account.
func (t Topic) Inside() string { return "seat.*." + string(t) + ".>" }

// Account is the name of the seat's account.
func (s Seat) Account() string { return "INTERLOCK_KEY_" + strconv.Itoa(int(s)) }

// Feed is the subject that the seat hears as interlock.verdicts.REST.
func (s Seat) Feed(rest string) string { return "feed." + strconv.Itoa(int(s)) + "." + rest }

func (s Seat) sends(t Topic) string { return fmt.Sprintf("seat.%d.%s.>", s, t) }

// SeatOf splits a subject that [Topic.Inside] matches.
func SeatOf(subject string) (seat Seat, rest string) {
	tokens := strings.SplitN(subject, ".", 4)
	n, _ := strconv.Atoi(tokens[1]) // 0 is nobody's seat
	return Seat(n), tokens[3]
}

// Login is the services' user on NATS.
type Login struct{ User, Password string }

// LoginOf reads the first of the addresses in a NATS URL.
func LoginOf(addresses string) (Login, error) {
	first, _, _ := strings.Cut(addresses, ",")
	if u, err := url.Parse(strings.TrimSpace(first)); err == nil {
		if password, _ := u.User.Password(); password != "" {
			return Login{User: u.User.Username(), Password: password}, nil
		}
	}
	return Login{}, errors.New("INTERLOCK_NATS_URL must have the form nats://USER:PASSWORD@HOST:PORT")
}

// inbox is the prefix of the user's reply subjects, which a cluster lets no
// other user hear.
func (l Login) inbox() string {
	if !plainName.MatchString(l.User) {
		return "_INBOX"
	}
	return "_INBOX." + l.User
}

var plainName = regexp.MustCompile(`^[\w-]+$`)

// Issuer returns the key that admits callers to their seats, and its public
// half. It follows from the password, whose holder can already send as any seat.
func (l Login) Issuer() (key nkeys.KeyPair, public string) {
	seed := sha256.Sum256([]byte("interlock auth callout\x00" + l.Password))
	// Neither call can fail for a seed of 32 bytes.
	key, _ = nkeys.FromRawSeed(nkeys.PrefixByteAccount, seed[:])
	public, _ = key.PublicKey()
	return key, public
}

// ServerConfig is what a NATS server's file needs to hold the services and this
// many seats. The embedded server reads the same text.
func ServerConfig(l Login, seats int) (string, error) {
	// A slow hash would add nothing beside the issuer, and on a busy server a
	// login that takes two seconds fails.
	hash, err := bcrypt.GenerateFromPassword([]byte(l.Password), bcrypt.MinCost)
	if err != nil {
		return "", fmt.Errorf("the NATS password: %w", err)
	}
	return serverConfig(l, string(hash), seats), nil
}

func serverConfig(l Login, storedPassword string, seats int) string {
	_, issuer := l.Issuer()
	var text strings.Builder
	fmt.Fprintf(&text, `max_payload: %[1]d
max_pending: %[2]d

authorization {
  timeout: %[3]d
  auth_callout { issuer: %[4]q, account: %[5]s, auth_users: [%[6]q], allowed_accounts: [%[5]s] }
}

accounts {
  %[5]s {
    jetstream: enabled
    users: [{ user: %[6]q, password: %[7]q }]
    exports: [{ service: %[8]q }, { stream: %[9]q }]
  }
`, MaxPayload, 512<<20, authTimeout, issuer, serviceAccount, l.User, storedPassword, fromSeats, toSeats)
	return text.String() + SeatAccounts(seats) + "}\n"
}

// SeatAccounts is the part of a server's accounts block that holds the seats.
func SeatAccounts(seats int) string {
	var text strings.Builder
	for seat := Seat(1); int(seat) <= seats; seat++ {
		fmt.Fprintf(&text, "  %s { imports: [\n", seat.Account())
		link := func(kind, inside, outside string) {
			fmt.Fprintf(&text, "    { %s: { account: %s, subject: %q }, to: %q }\n", kind, serviceAccount, inside, outside)
		}
		for _, topic := range topics {
			link("service", seat.sends(topic), topic.Outside())
		}
		link("stream", seat.Feed(">"), verdicts)
		text.WriteString("  ] }\n")
	}
	return text.String()
}
