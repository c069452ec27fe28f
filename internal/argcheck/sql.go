package argcheck

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/pingcap/tidb/pkg/parser"
	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/mysql"
	_ "github.com/pingcap/tidb/pkg/parser/test_driver" // the literals of the parser when used alone
)

// SQL keeps a query to one read-only statement on listed tables. It accepts
// only text that MySQL, PostgreSQL and SQLite split into the same tokens.
type SQL struct {
	// Tables are names as the query must spell them, with a schema if it gives one.
	Tables []string `json:"tables"`
	// Functions may be called besides the common ones that have no side effect.
	Functions []string `json:"functions,omitempty"`
}

var pureFunctions = append(strings.Fields(`
	avg count max min sum group_concat string_agg array_agg json_arrayagg json_objectagg stddev stddev_pop stddev_samp
	variance var_pop var_samp bool_and bool_or
	row_number rank dense_rank percent_rank cume_dist ntile lag lead first_value last_value nth_value
	coalesce nullif ifnull if iif greatest least
	abs ceil ceiling floor round trunc truncate mod pow power sqrt exp ln log log10 sign
	lower upper length char_length character_length concat concat_ws substr substring left right trim ltrim rtrim
	replace reverse instr locate position strpos split_part substring_index
	now current_date current_time current_timestamp curdate date time datetime year quarter month week day dayofweek
	hour minute second extract date_add date_sub datediff timestampdiff date_format date_trunc date_part strftime
	julianday to_char to_date json_extract json_unquote`),
	ast.DateLiteral, ast.TimeLiteral, ast.TimestampLiteral)

var (
	errSQLSyntax   = errors.New("is not SQL that can be checked; use standard syntax, without :: casts")
	errSQLReadOnly = errors.New("must be one SELECT statement, with no INTO and no locking")
)

var sqlParsers = sync.Pool{New: func() any {
	p := parser.New()
	p.SetSQLMode(mysql.ModeANSIQuotes)
	return p
}}

func (s *SQL) validate() error {
	if len(s.Tables) == 0 {
		return errors.New("list at least one table")
	}
	return nil
}

func (s *SQL) check(query string) (err error) {
	words, err := scanSQL(query)
	if err != nil {
		return err
	}
	defer func() {
		if recover() != nil { // the parser panics on some numbers
			err = errSQLSyntax
		}
	}()
	p := sqlParsers.Get().(*parser.Parser)
	err = s.checkWith(p, query, words)
	sqlParsers.Put(p)
	return err
}

func (s *SQL) checkWith(p *parser.Parser, query string, words sqlWords) error {
	statements, _, err := p.ParseSQL(query)
	if err != nil {
		return errSQLSyntax
	}
	if len(statements) != 1 {
		return errSQLReadOnly
	}
	v := &sqlVisitor{SQL: s, words: words}
	if statements[0].Accept(v); v.err != nil {
		return v.err
	}
	// The parser drops a clause that an outer one overrides; a database may run it.
	if v.selects != words.count["select"] || v.orders != words.count["order"] {
		return errSQLSyntax
	}
	return nil
}

type sqlVisitor struct {
	*SQL
	words sqlWords
	// defined are the WITH queries so far. Only the statement itself may have
	// any, so none goes out of scope.
	defined         []string
	recursive       bool
	selects, orders int
	err             error
}

func (v *sqlVisitor) Enter(node ast.Node) (ast.Node, bool) {
	if v.err == nil {
		v.err = v.checkNode(node)
	}
	return node, v.err != nil
}

func (v *sqlVisitor) Leave(node ast.Node) (ast.Node, bool) {
	// Until here, a plain WITH query's name means the real table of that name.
	if cte, ok := node.(*ast.CommonTableExpression); ok {
		v.defined = append(v.defined, cte.Name.O)
	}
	return node, v.err == nil
}

func (v *sqlVisitor) checkNode(node ast.Node) error {
	switch n := node.(type) {
	case *ast.SelectStmt:
		v.selects++
		if n.Kind != ast.SelectStmtKindSelect || n.SelectIntoOpt != nil || n.LockInfo != nil {
			return errSQLReadOnly
		}
	case *ast.SetOprStmt:
	case ast.StmtNode:
		return errSQLReadOnly
	case *ast.OrderByClause:
		v.orders++
	case *ast.WithClause:
		v.recursive = n.IsRecursive
	case *ast.CommonTableExpression:
		// Databases fold the case of a quoted name differently from a bare one's.
		if v.words.quoted[n.Name.L] {
			return errors.New("must not quote the name of a WITH query")
		}
		if v.recursive {
			v.defined = append(v.defined, n.Name.O)
		}
	case *ast.TableName:
		name := qualified(n.Schema.O, n.Name.O)
		if strings.Contains(n.Name.O, ".") || !slices.Contains(v.Tables, name) && !slices.Contains(v.defined, name) {
			return fmt.Errorf("may read only the tables %s", strings.Join(v.Tables, ", "))
		}
	case *ast.FuncCallExpr:
		return v.checkFunction(qualified(n.Schema.O, n.FnName.O))
	case *ast.AggregateFuncExpr:
		return v.checkFunction(n.F)
	case *ast.WindowFuncExpr:
		return v.checkFunction(n.Name)
	}
	return nil
}

func (v *sqlVisitor) checkFunction(name string) error {
	same := func(listed string) bool { return len(listed) == len(name) && strings.EqualFold(listed, name) }
	if slices.ContainsFunc(pureFunctions, same) || slices.ContainsFunc(v.Functions, same) {
		return nil
	}
	return errors.New("may call only common functions that have no side effect")
}

func qualified(schema, name string) string {
	if schema == "" {
		return name
	}
	return schema + "." + name
}
