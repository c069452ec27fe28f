package console

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/vault"
)

// Sign-ins and links are kept on the bus, so that every replica knows of them,
// and of their end. A subject has only a digest of the token.
const stream = bus.Console

// How long a token lasts. Nobody tells us when the issuer takes a person's roles
// away, so they go back to it sooner.
const (
	keyLife    = bus.SignInLife
	issuerLife = time.Hour
	linkLife   = 30 * time.Minute
)

// use keeps one kind of token from being taken for the other.
type use string

const (
	asCookie use = "cookie"
	asLink   use = "link"
)

// person is whom a token stands for.
type person struct {
	api.Caller
	// Roles has several only for someone whom the issuer vouched for.
	Roles      []api.Role `json:"roles"`
	FromIssuer bool       `json:"from_issuer"`
	Expires    time.Time  `json:"expires"`
}

func holderOf(key api.Caller, life time.Duration) person {
	return person{Caller: key, Roles: []api.Role{key.Role}, Expires: time.Now().Add(life)}
}

var errSignedOut = errors.New("the token is unknown, used or expired")

func (c *console) subject(u use, token string) string {
	return "console." + c.key.Digest(string(u), token)
}

// issue makes a token for a person.
func (c *console) issue(ctx context.Context, u use, p person) (string, error) {
	token := rand.Text()
	subject := c.subject(u, token)
	sealed, err := vault.SealJSON(c.sealer, subject, &p)
	if err == nil {
		_, err = c.Bus.Append(ctx, bus.Expecting(subject, 0, sealed))
	}
	return token, err
}

// find returns whom a token stands for now, and where it is stored.
func (c *console) find(ctx context.Context, u use, token string) (*person, bus.Stored, error) {
	ctx, cancel := context.WithTimeout(ctx, frameTimeout)
	defer cancel()
	stored, err := c.Bus.Last(ctx, stream, c.subject(u, token))
	if err != nil {
		return nil, stored, err
	}
	p, err := vault.OpenJSON[person](c.sealer, stored.Subject, stored.Data)
	if err != nil || time.Now().After(p.Expires) {
		return nil, stored, errSignedOut
	}
	if p.FromIssuer {
		return &p, stored, nil
	}
	state, err := c.View.Current(ctx, 0)
	if err != nil {
		return nil, stored, err
	}
	if _, held := state.Holder(p.KeyID); !held {
		return nil, stored, errSignedOut
	}
	return &p, stored, nil
}

// spend ends a token. Of those who spend one at once, only one gets its person.
func (c *console) spend(ctx context.Context, u use, token string) (*person, error) {
	p, stored, err := c.find(ctx, u, token)
	if err == nil {
		_, err = c.Bus.Append(ctx, bus.Expecting(stored.Subject, stored.Seq, nil))
	}
	if errors.Is(err, bus.ErrConflict) {
		err = errSignedOut
	}
	return p, err
}
