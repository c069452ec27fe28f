package lake

import (
	"context"
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2"
)

var formatClause = regexp.MustCompile(`(?i)\sFORMAT\s+(\w+)$`)

// SQL runs any read-only query and writes its rows in a ClickHouse format,
// unless the query names its own. It can read all that the lake's user can, so
// it is for the instance's admin alone.
func (l *Lake) SQL(ctx context.Context, sql, format string, w io.Writer) error {
	sql = strings.TrimRight(sql, "; \t\r\n")
	if clause := formatClause.FindStringSubmatch(sql); clause != nil {
		sql, format = strings.TrimSuffix(sql, clause[0]), clause[1]
	}
	ctx = with(ctx, clickhouse.Settings{"readonly": 1, "cancel_http_readonly_queries_on_client_close": 1})
	if l.native {
		// That protocol has no formats, so a function applies one.
		var row string
		return l.Each(ctx, "SELECT formatRow({format:String}, *) FROM (\n"+sql+"\n)", Params{"format": format}, []any{&row}, func() error {
			_, err := io.WriteString(w, row)
			return err
		})
	}
	rows, err := l.conn.QueryFormat(ctx, format, sql)
	if err != nil {
		return err
	}
	defer rows.Close()
	_, err = io.Copy(w, rows)
	return err
}

// Refusal returns ClickHouse's words if err is its refusal of a statement, and
// not a failure to reach it.
func Refusal(err error) (string, bool) {
	if exception, ok := errors.AsType[*clickhouse.Exception](err); ok {
		return exception.Message, true
	}
	return "", false
}
