// Package lake is Interlock's use of ClickHouse, embedded or a server: all of
// its SQL is here. Values reach a statement only as query parameters.
package lake

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// Lake is a pool of connections.
type Lake struct {
	conn   driver.Conn
	native bool
}

// Open takes an http, https or clickhouse URL. It connects on first use.
func Open(address string) (*Lake, error) {
	u, err := url.Parse(address)
	if err != nil || !slices.Contains([]string{"http", "https", "clickhouse"}, u.Scheme) {
		// The cause would quote the password.
		return nil, errors.New("not an address such as http://USER:PASSWORD@HOST:8123; the schemes are http, https and clickhouse")
	}
	if query := u.Query(); u.Scheme == "https" && !query.Has("secure") {
		query.Set("secure", "true")
		u.RawQuery = query.Encode()
	}
	options, err := clickhouse.ParseDSN(u.String())
	if err != nil {
		return nil, err
	}
	if options.DialTimeout == 0 {
		options.DialTimeout = 10 * time.Second
	}
	if options.MaxOpenConns == 0 {
		options.MaxOpenConns, options.MaxIdleConns = 32, 8
	}
	conn, err := clickhouse.Open(options)
	if err != nil {
		return nil, err
	}
	return &Lake{conn: conn, native: options.Protocol == clickhouse.Native}, nil
}

// Close closes the connections.
func (l *Lake) Close() error { return l.conn.Close() }

// Ping reports whether ClickHouse answers.
func (l *Lake) Ping(ctx context.Context) error { return l.conn.Ping(ctx) }

// Params are the values of a statement's {name:Type} parameters.
type Params map[string]any

func (p Params) args() []any {
	args := make([]any, 0, len(p))
	for name, value := range p {
		args = append(args, clickhouse.Named(name, value))
	}
	return args
}

// Exec runs a statement that returns no rows.
func (l *Lake) Exec(ctx context.Context, sql string, params Params) error {
	return l.conn.Exec(ctx, sql, params.args()...)
}

// Each runs a query. For each row it fills the pointers of into and calls visit,
// which may be nil.
func (l *Lake) Each(ctx context.Context, sql string, params Params, into []any, visit func() error) error {
	// Cancelled before the rows are closed, which would otherwise read them all.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	rows, err := l.conn.Query(ctx, sql, params.args()...)
	if err != nil {
		return fmt.Errorf("query the lake: %w", err)
	}
	defer func() {
		cancel()
		_ = rows.Close()
	}()
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return fmt.Errorf("query the lake: %w", err)
		}
		if visit != nil {
			if err := visit(); err != nil {
				return err
			}
		}
	}
	if err := rows.Err(); err != nil {
		return fmt.Errorf("query the lake: %w", err)
	}
	return nil
}

// one fills the pointers from the last row of a query, if there is any.
func (l *Lake) one(ctx context.Context, sql string, params Params, into ...any) error {
	return l.Each(ctx, sql, params, into, nil)
}

func with(ctx context.Context, settings clickhouse.Settings) context.Context {
	return clickhouse.Context(ctx, clickhouse.WithSettings(settings))
}
