package argcheck_test

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"

	"github.com/interlock-guard/interlock/internal/argcheck"
)

func checker(t testing.TB, config string) *argcheck.Checker {
	t.Helper()
	c, err := load(config)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func load(config string) (*argcheck.Checker, error) {
	var cfg argcheck.Config
	if err := json.Unmarshal([]byte(config), &cfg, json.RejectUnknownMembers(true)); err != nil {
		panic(err)
	}
	return argcheck.New(cfg)
}

func checkValue(c *argcheck.Checker, value string) []argcheck.Violation {
	arguments, _ := json.Marshal(map[string]string{"x": value})
	return c.Check(arguments)
}

func expect(t *testing.T, check string, accepted, refused []string) {
	t.Helper()
	c := checker(t, `{"x": `+check+`}`)
	for _, value := range accepted {
		if got := checkValue(c, value); len(got) > 0 {
			t.Errorf("%q is refused: %s", value, got[0].Message)
		}
	}
	for _, value := range refused {
		if got := checkValue(c, value); len(got) != 1 {
			t.Errorf("%q has %d violations, want 1", value, len(got))
		} else if strings.Contains(got[0].Message, "secrets") {
			t.Errorf("the message quotes the value: %s", got[0].Message)
		}
	}
}

func TestPath(t *testing.T) {
	expect(t, `{"path": {"root": "/srv/data/"}}`,
		[]string{"/srv/data", "/srv/data/a b.txt", "/srv//data/./a/../b", "/srv/data/..hidden", "/srv/data/报告 [1].pdf", "/srv/data/100%.txt"},
		[]string{
			"", "a.txt", "/srv/database", "/srv/data/../secrets", "/srv/data/a/../../secrets", "/srv/data/..", "/SRV/data/a",
			`/srv/data/..\secrets`, "/srv/data/%2e%2e/secrets", "/srv/data/%252e%252e/x", "/srv/data/．．/secrets", "/srv/data/.\u200b./x",
			"/srv/data/.. /secrets", "/srv/data/..;/secrets", "/srv/data/.?/secrets", "/srv/data/{..,a}/secrets", "/srv/data/a\x00",
			"/srv/data/$HOME", "file:///srv/data/a",
		})
	expect(t, `{"path": {"root": "/srv/data", "relative": true}}`,
		[]string{"a/b.txt", ".", "/srv/data/a"},
		[]string{"../secrets", "/secrets", "~/secrets", " /secrets", "C:/secrets", "／secrets"})
	expect(t, `{"path": {"root": "."}}`, []string{"a", "./a/../b"}, []string{"/a", "..", "a/../../b"})
}

func TestAcceptedPathsNeverClimbOut(t *testing.T) {
	c := checker(t, `{"x": {"path": {"root": "/r"}}}`)
	rapid.Check(t, func(t *rapid.T) {
		segments := rapid.SliceOf(rapid.SampledFrom([]string{"..", ".", "", "r", "rr"})).Draw(t, "segments")
		stack := []string{"r"}
		for _, s := range segments {
			if s == ".." {
				stack = stack[:max(0, len(stack)-1)]
			} else if s != "." && s != "" {
				stack = append(stack, s)
			}
		}
		inside := len(stack) > 0 && stack[0] == "r"
		if accepted := len(checkValue(c, "/r/"+strings.Join(segments, "/"))) == 0; accepted != inside {
			t.Fatalf("accepted = %v, inside = %v", accepted, inside)
		}
	})
}

func TestURL(t *testing.T) {
	expect(t, `{"url": {"hosts": ["api.kite.example", "*.cdn.example", "tools.example:8443"]}}`,
		[]string{"https://api.kite.example/a?b=@c", "HTTP://API.kite.example:80", "https://a.b.cdn.example/", "https://tools.example:8443/x"},
		[]string{
			"", "api.kite.example", "//api.kite.example", "ftp://api.kite.example", "https:api.kite.example", "https:///api.kite.example",
			"https://api.kite.example.secrets.test", "https://api.kite.example@secrets.test", "https://u@api.kite.example",
			`https://secrets.test\.cdn.example`, "https://secrets.test#.cdn.example", "https://secrets.test?.cdn.example",
			"https://cdn.example", "https://evilcdn.example", "https://api.kite.example:444", "https://tools.example",
			"https://api.\u212Aite.example", "https://аpi.kite.example", "https://a%2f.cdn.example", "https://api.kite.example/\r\nHost: x",
			"https://api.kite.example/ https://secrets.test",
		})
}

func TestShell(t *testing.T) {
	expect(t, `{"shell": {"programs": ["ls", "grep", "echo", "find", "printf", "git status"]}}`,
		[]string{
			"ls -la *.go", "ls | grep -v 'a;b' && echo \"ok $(ls)\"", "ls 2>&1 >/dev/null; (ls)\nls", "echo `ls`", `"ls"`,
			"grep x <(ls)", "find . -name '*.go'", "git status -s", `grep 'a\.b' $(ls)`, "echo '$(secrets)'",
		},
		[]string{
			"", "secrets", "ls; secrets", "ls\nsecrets", "ls | secrets", "ls || secrets", "ls & ls", "echo $(secrets)", "echo `secrets`",
			`echo "a $(echo $(secrets))"`, "grep x <(secrets)", "ls > >(secrets)", "/tmp/ls", "./ls", "l?", "$(echo ls)", "$SHELL",
			"PATH=/tmp ls", "PATH=/tmp", "export PATH=/tmp", "ls() { secrets; }", "for i in 1; do ls; done", "echo ${x:=$(secrets)}",
			"echo $TOKEN", "echo $((1+1))", "ls > secrets", "ls >> secrets", "grep x < secrets", "> secrets", "ls >&secrets",
			"ls >/dev/tcp/secrets.test/80", "ls &>/dev/null secrets", `echo $'\'' ; secrets #'`, "ls # ; secrets", "ls\rsecrets",
			"grep x <<E\n$(secrets)\nE", "echo `echo '`secrets`'`", "echo `echo \\`secrets\\``", "echo $\\\n(secrets)", "echo 'open",
			"find . -exec secrets {} +", `find . -ex"ec" secrets {} +`, "find . $(echo -exec) secrets {} +", "find . {-exec,secrets} {} +",
			"printf -v 'a[$(secrets)]' x", "git push", "git", "git -c core.pager=secrets status", "time ls", "[[ -v x ]]",
			strings.Repeat("$(", 8000),
		})
	expect(t, `{"shell": {"programs": ["ls"], "redirects": {"root": "/tmp/out"}}}`,
		[]string{"ls > /tmp/out/a", "ls < '/tmp/out/a b'"},
		[]string{"ls > /tmp/out/../a", "ls > /tmp/out/$(ls)", "ls > a", "ls {PATH}>/tmp/out/a"})
}

func TestSQL(t *testing.T) {
	expect(t, `{"sql": {"tables": ["orders", "shop.items"], "functions": ["tax"]}}`,
		[]string{
			"SELECT 1", "select * from orders where note = 'it''s; DROP -- x' and id = ?;", `SELECT "total due" FROM "orders"`,
			"SELECT o.id, COUNT(*), tax(SUM(i.price * 1.5)) FROM orders o JOIN shop.items i ON i.o = o.id GROUP BY 1 ORDER BY 2 DESC LIMIT 5",
			"WITH a AS (SELECT * FROM orders), b(n) AS (SELECT 1 FROM a) SELECT * FROM b UNION SELECT id FROM a ORDER BY 1",
			"WITH RECURSIVE n AS (SELECT 1 AS i UNION ALL SELECT i + 1 FROM n WHERE i < 5) SELECT * FROM n",
			"SELECT rank() OVER (PARTITION BY a ORDER BY b) FROM `orders` WHERE EXISTS (SELECT 1 FROM orders) AND d > DATE '2024-01-01'",
			"SELECT CASE WHEN a IS NULL THEN '无' ELSE CAST(a AS CHAR) END AS 名称, EXTRACT(YEAR FROM d) FROM orders",
		},
		[]string{
			"", ";", "SELECT * FROM secrets", "SELECT * FROM other.orders", "SELECT * FROM items", `SELECT * FROM "shop.items"`,
			"DELETE FROM orders", "UPDATE orders SET a = 1", "INSERT INTO orders SELECT 1", "DROP TABLE orders", "SHOW TABLES", "DO 1",
			"EXPLAIN ANALYZE SELECT 1", "CALL tax()", "TABLE orders", "SELECT 1; SELECT 2", "SELECT 1; DELETE FROM orders",
			"WITH a AS (SELECT 1) DELETE FROM orders", "WITH a AS (DELETE FROM orders RETURNING *) SELECT * FROM a",
			"SELECT (SELECT a FROM secrets)", "SELECT 1 FROM orders, secrets", "SELECT 1 UNION SELECT a FROM secrets",
			"SELECT 1 FROM orders WHERE a IN (SELECT a FROM secrets)", "SELECT 1 FROM orders ORDER BY (SELECT a FROM secrets)",
			"SELECT 1 FROM orders a JOIN orders b ON (SELECT a FROM secrets)", "SELECT sum(a) OVER (ORDER BY (SELECT a FROM secrets)) FROM orders",
			"SELECT sum(a) OVER (ORDER BY a RANGE INTERVAL sleep(9) DAY PRECEDING) FROM orders",
			"WITH secrets AS (SELECT * FROM secrets) SELECT * FROM secrets",
			"WITH a AS (SELECT * FROM secrets), secrets AS (SELECT 1) SELECT * FROM a",
			"SELECT * FROM (WITH secrets AS (SELECT 1) SELECT * FROM secrets) a, secrets",
			`WITH "SECRETS" AS (SELECT 1) SELECT * FROM SECRETS`, "WITH secrets AS (SELECT 1) SELECT * FROM public.secrets",
			"(SELECT a FROM orders ORDER BY sleep(9)) ORDER BY 1", "((SELECT 1 ORDER BY (SELECT a FROM secrets)) ORDER BY 1) ORDER BY 1",
			"SELECT * FROM orders INTO OUTFILE '/tmp/x'", "SELECT * INTO copy FROM orders", "SELECT * FROM orders FOR UPDATE",
			"SELECT * FROM orders LOCK IN SHARE MODE", "SELECT * FROM (SELECT * FROM orders FOR SHARE) a",
			"SELECT pg_sleep(9)", "SELECT load_file('/secrets')", "SELECT lower(nextval('s'))", "SELECT other.lower('a')",
			"SELECT query_to_xml('select * from secrets', true, true, '')", "SELECT * FROM read_csv('secrets')", "SELECT @a := 1", "SELECT @@version",
			"SELECT 1 /*!, (SELECT a FROM secrets) */", "SELECT 1 --1, a FROM secrets", "SELECT 1 # 1, a FROM secrets",
			`SELECT 'a\', a FROM secrets --'`, "SELECT $$'$$, a FROM secrets --'", "SELECT E'a'", "SELECT `a, b FROM secrets`",
			"SELECT 1from secrets", "SELECT 1.from secrets", "SELECT [a'], b FROM secrets --']", "SELECT 1\x00",
			"SELECT " + strings.Repeat("9", 200) + ".5",
		})
}

func TestNoArgumentSlipsPast(t *testing.T) {
	c := checker(t, `{"file": {"path": {"root": "/r"}}, "run.line": {"shell": {"programs": ["ls"]}, "optional": true}}`)
	for arguments, want := range map[string]string{
		`{"file": "/r/a"}`: "",
		`{"file": ["/r/a", "/r/b"], "run": {"line": "ls"}}`: "",
		`{"file": "/r/a", "run": null}`:                     "",
		``:                                                  "checks.file.path",
		`{}`:                                                "checks.file.path",
		`{"file": null}`:                                    "checks.file.path",
		`{"file": 7}`:                                       "checks.file.path",
		`{"file": []}`:                                      "checks.file.path",
		`{"file": {"a": "/r/a"}}`:                           "checks.file.path",
		`{"file": ["/r/a", "/etc"]}`:                        "checks.file.path",
		`{"file": [["/r/a"]]}`:                              "checks.file.path",
		`{"file": "/r/a", "FILE": "/etc"}`:                  "checks.file.path",
		`{"file": "/etc", "file": "/r/a"}`:                  "checks.file.path checks.run.line.shell",
		`{"file": "/r/a", "run": {"line": ["ls"]}}`:         "checks.run.line.shell",
		`{"file": "/r/a", "run": [{"line": "rm"}]}`:         "checks.run.line.shell",
		`{"file": "/r/a", "run.line": "rm"}`:                "checks.run.line.shell",
		`{"file": "/r/` + strings.Repeat("a", 1<<14) + `"}`: "checks.file.path",
	} {
		var rules []string
		for _, v := range c.Check([]byte(arguments)) {
			rules = append(rules, v.Rule)
		}
		if got := strings.Join(rules, " "); got != want {
			t.Errorf("%.60s breaks %q, want %q", arguments, got, want)
		}
	}
}

func TestMistakesInAPolicy(t *testing.T) {
	for check, want := range map[string]string{
		`{}`: "exactly one",
		`{"path": {"root": "/r"}, "url": {"hosts": ["a.example"]}}`: "exactly one",
		`{"path": {"root": "~/r"}}`:                                 "plain path",
		`{"shell": {"programs": ["ls", "/usr/bin/xargs"]}}`:         "runs any other program",
		`{"sql": {"tables": []}}`:                                   "at least one table",
		`{"url": {"hosts": ["https://a.example"]}}`:                 "no scheme",
	} {
		if _, err := load(`{"x": ` + check + `}`); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", check, err, want)
		}
	}
}
