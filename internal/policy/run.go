package policy

import (
	"cmp"
	"maps"
	"net/http"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/interlock-guard/interlock/internal/argcheck"
	"github.com/interlock-guard/interlock/internal/duration"
	"github.com/interlock-guard/interlock/internal/provenance"
	"github.com/interlock-guard/interlock/internal/yamlv"
)

// The default and the longest timeout of a tool that the gate runs. A caller
// waits that long for its verdict.
const (
	defaultRunTimeout = duration.Duration(30 * time.Second)
	longestRun        = duration.Duration(10 * time.Minute)
)

// Run says how the gate runs a tool itself. One field is set.
type Run struct {
	HTTP    *HTTP    `json:"http"`
	Sandbox *Sandbox `json:"sandbox"`
}

// HTTP is a tool that is one request.
type HTTP struct {
	Endpoint
	Method        string            `json:"method"`
	Headers       map[string]string `json:"headers"`
	SecretHeaders map[string]string `json:"secret_headers"`
	Hosts         []string          `json:"hosts"`
	PlainHTTP     bool              `json:"plain_http"`
	Idempotent    bool              `json:"idempotent"`
	MaxKB         int64             `json:"max_kb"`

	// Chosen names the argument that is the whole address, if the model chooses it.
	Chosen string `json:"-"`
	// InURL are the arguments that the address holds.
	InURL []string `json:"-"`
}

// Sandbox is a tool that is a command.
type Sandbox struct {
	Command   []string `json:"command"`
	Stdin     string   `json:"stdin"`
	Folder    string   `json:"folder"`
	Read      []string `json:"read"`
	MemoryMB  int64    `json:"memory_mb"`
	Processes int      `json:"processes"`
	DiskMB    int64    `json:"disk_mb"`
	OutputKB  int64    `json:"output_kb"`
}

func (c *compiler) run(at yamlv.Path, t *Tool) {
	if t.Timeout = cmp.Or(t.Timeout, defaultRunTimeout); t.Timeout > longestRun {
		c.Fail(at.In("timeout"), "must be at most 10m for a tool that the gate runs")
	}
	switch at = at.In("run"); {
	case t.Server != "":
		c.Fail(at, "a tool of a server is run by that server; keep one of run and server")
	case (t.Run.HTTP == nil) == (t.Run.Sandbox == nil):
		c.Fail(at, "set one of http and sandbox")
	case t.Run.HTTP != nil:
		c.request(at.In("http"), t, t.Run.HTTP)
	default:
		c.knownArguments(at.In("sandbox", "stdin"), t, []string{t.Run.Sandbox.Stdin})
	}
}

func (c *compiler) request(at yamlv.Path, t *Tool, h *HTTP) {
	if t.Effect.Writes() {
		h.Method = cmp.Or(h.Method, http.MethodPost)
	}
	switch h.Method = cmp.Or(h.Method, http.MethodGet); {
	case t.Effect.Writes() && h.Method == http.MethodGet:
		c.Fail(at.In("method"), "a tool that writes cannot use GET, which clients and proxies repeat as they please")
	case !t.Effect.Writes() && h.Method != http.MethodGet && h.Method != http.MethodPost:
		c.Fail(at.In("method"), "%s changes something, so the effect must be write or irreversible", h.Method)
	}
	headers := map[string]string{}
	maps.Copy(headers, h.SecretHeaders)
	maps.Copy(headers, h.Headers)
	for name, value := range headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) || strings.EqualFold(name, "Idempotency-Key") {
			c.Fail(at, "the header %q is not valid, or is the gate's to set", name)
		}
	}
	if placeholder.FindString(h.URL) == h.URL {
		h.Chosen = strings.Trim(h.URL, "{}")
		h.InURL = []string{h.Chosen}
		c.chosen(at, t, h)
	} else if h.InURL = c.endpoint(at, &h.Endpoint); len(h.Hosts) > 0 || h.PlainHTTP {
		c.Fail(at, "hosts and plain_http are for an address that the model chooses, as in url: \"{url}\"")
	}
	c.knownArguments(at.In("url"), t, h.InURL)
}

// chosen checks a request to an address of the model's choice.
func (c *compiler) chosen(at yamlv.Path, t *Tool, h *HTTP) {
	if t.Effect == provenance.Read {
		c.Fail(at, "the model chooses the address, so the effect must be fetch, write or irreversible")
	}
	if secret := h.Bearer != "" || len(h.SecretHeaders) > 0; secret && (len(h.Hosts) == 0 || h.PlainHTTP) {
		c.Fail(at, "the model could send the secret anywhere; list the hosts, and leave out plain_http")
	}
	if len(h.Hosts) > 0 {
		if _, err := argcheck.New(argcheck.Config{h.Chosen: {URL: &argcheck.URL{Hosts: h.Hosts}}}); err != nil {
			c.Fail(at.In("hosts"), "%v", err)
		}
	}
	if !t.Targets.CoverPointer("/" + h.Chosen) {
		t.Targets = append(t.Targets, h.Chosen)
	}
}
