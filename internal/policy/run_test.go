package policy_test

import (
	"strings"
	"testing"

	"github.com/interlock-guard/interlock/internal/policy"
)

func TestRunIsCheckedAtLoad(t *testing.T) {
	for tool, want := range map[string]string{
		`effect: fetch, run: {http: {url: "{url}"}}`:                                              "",
		`effect: write, run: {http: {url: "{url}", bearer: A, hosts: [a.example]}}`:               "",
		`effect: read, run: {sandbox: {command: [sh]}}`:                                           "",
		`effect: read, run: {}`:                                                                   "set one of",
		`effect: read, run: {http: {url: "{url}"}}`:                                               "must be fetch",
		`effect: fetch, run: {http: {url: "{url}", bearer: A}}`:                                   "list the hosts",
		`effect: fetch, run: {http: {url: "{url}", secret_headers: {X-Key: A}}}`:                  "list the hosts",
		`effect: fetch, run: {http: {url: "{url}", hosts: ["https://a.example"]}}`:                "is not a host",
		`effect: read, run: {http: {url: "https://{host}/a"}}`:                                    "only in its path or query",
		`effect: read, run: {http: {url: "https://a.example", hosts: [a.example]}}`:               "the model chooses",
		`effect: write, run: {http: {url: "https://a.example", method: GET}}`:                     "cannot use GET",
		`effect: read, run: {http: {url: "https://a.example", method: DELETE}}`:                   "must be write",
		`effect: read, run: {http: {url: "https://a.example", headers: {"a b": c}}}`:              "not valid",
		`effect: read, timeout: 1h, run: {sandbox: {command: [sh]}}`:                              "at most 10m",
		`effect: read, run: {sandbox: {command: [sh], folder: reports}}`:                          "folder",
		`effect: read, schema: {additionalProperties: false}, run: {http: {url: "http://a/{b}"}}`: `no argument "b"`,
	} {
		p, err := policy.Parse("p.yaml", []byte("version: 1\ntools:\n  t: {risk: low, "+tool+"}\n"))
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", tool, err, want)
		}
		// Only the instance's admin may lend its secrets and its folders.
		if err == nil && !p.Outbound {
			t.Errorf("%s is not marked as reaching out", tool)
		}
	}
}
