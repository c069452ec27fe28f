package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/needs"
	"github.com/interlock-guard/interlock/internal/sandbox"
)

// These tests put the SDK's client in front of the reference servers from npm.

func putFile(t *testing.T, path, text string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestMCPFilesystemOnStdio(t *testing.T) {
	needs.Present(t, sandbox.Probe())
	t.Parallel()
	tn := newTenant(t, `
tools:
  read_text_file: {effect: read, risk: low}
  read_media_file: {effect: read, risk: low}
  write_file: {effect: write, risk: medium}
  move_file: {effect: write, risk: low, roles: [owner]}
`)
	dir, secret := t.TempDir(), mcpToken()
	notes, picture := putFile(t, dir+"/notes.txt", "Lunch at noon.\ntoken "+secret), putFile(t, dir+"/dot.png", "\x89PNG\x00\xff\xfe")
	c := mcpOverStdio(t, as(tn.mcpKey("ana")), mcpOptions{}, "--", "npx", "-y", filesystemPackage, dir)

	equalList(t, c.tools(), "read_media_file", "read_text_file", "write_file")
	read := c.call("read_text_file", "path", notes).ok("Lunch at noon.", "[SECRET]")
	equal(t, spelled(t, read.StructuredContent), spelled(t, map[string]string{"content": read.text}))
	lacks(t, spelled(t, read.CallToolResult), secret)
	image := c.call("read_media_file", "path", picture).ok()
	equal(t, string(image.Content[0].(*mcp.ImageContent).Data), "\x89PNG\x00\xff\xfe")
	contains(t, spelled(t, image.StructuredContent), "iVBORwD//g==")
	contains(t, spelled(t, image.Meta), `"unchecked":["image"]`)

	huge := putFile(t, dir+"/huge.txt", strings.Repeat("a line\n", 9<<20/7))
	c.call("read_text_file", "path", huge).fails("too large")

	c.call("move_file", "source", notes, "destination", dir+"/moved").fails("role")
	c.call("create_directory", "path", dir+"/new").fails("unknown_tool")
	write := func() mcpResult { return c.call("write_file", "path", dir+"/out.txt", "content", "hello") }
	approval := write().pending()
	equal(t, write().pending(), approval)
	if entries, _ := os.ReadDir(dir); len(entries) != 3 {
		t.Fatalf("the folder holds %v", entries)
	}
	tn.approveID(approval)
	write().ok()
	if err := os.Remove(dir + "/out.txt"); err != nil {
		t.Fatal(err)
	}
	if again := write().pending(); again == approval {
		t.Fatal("one approval served twice")
	}
	if _, err := os.Stat(dir + "/out.txt"); err == nil {
		t.Fatal("the file was written twice")
	}
	equalList(t, tn.lake("action_state", "type = 'interlock.tool.result.v1' AND tool = 'write_file'"), "succeeded")
	equalList(t, tn.lake("unchecked", "notEmpty(unchecked)"), "['image']")
}

func TestMCPEverythingOnStdio(t *testing.T) {
	needs.Present(t, sandbox.Probe())
	t.Parallel()
	script := npmServer(t, everythingPackage)
	draft := cli(t, 0, nil, "policy", "init", "--", script, "stdio")
	lacks(t, draft, "forbidden")
	contains(t, cli(t, 0, nil, "policy", "check", writeFile(t, "draft.yaml", draft)), "is valid")

	tn := newTenant(t, `
tools:
  echo: {effect: read, risk: low}
  get-env: {effect: read, risk: low}
  get-structured-content: {effect: read, risk: low}
  get-resource-links: {effect: read, risk: low}
  trigger-long-running-operation: {effect: read, risk: low}
`)
	key := tn.mcpKey("ana")
	var progressed atomic.Bool
	options := mcpOptions{revision: "2025-06-18", progress: func(float64) { progressed.Store(true) }}
	c := mcpOverStdio(t, append(as(key), "COLOUR=teal", "SHAPE=round"), options, "--env", "COLOUR", "--", script, "stdio")
	contains(t, c.InitializeResult().Instructions, "Everything")
	c.call("echo", "message", "hi").ok("Echo: hi")
	lacks(t, c.call("get-env").ok("teal").text, "INTERLOCK", "SHAPE")
	weather := c.call("get-structured-content", "location", "Chicago").ok("temperature")
	contains(t, spelled(t, weather.StructuredContent), `"temperature":`)
	link := c.call("get-resource-links", "count", 2).ok().Content[1].(*mcp.ResourceLink)

	long := &mcp.CallToolParams{Name: "trigger-long-running-operation", Arguments: map[string]any{"duration": 0.3, "steps": 3}}
	long.SetProgressToken("mine")
	if _, err := c.CallTool(t.Context(), long); err != nil {
		t.Fatal(err)
	}
	eventually(t, "progress is passed on", progressed.Load)

	resources, err1 := c.ListResources(t.Context(), nil)
	templates, err2 := c.ListResourceTemplates(t.Context(), nil)
	prompts, err3 := c.ListPrompts(t.Context(), nil)
	linked, err4 := c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: link.URI})
	prompt, err5 := c.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "args-prompt", Arguments: map[string]string{"city": "Lyon"}})
	if err := errors.Join(err1, err2, err3, err4, err5); err != nil {
		t.Fatal(err)
	}
	if len(resources.Resources) == 0 || len(templates.ResourceTemplates) == 0 || len(prompts.Prompts) == 0 {
		t.Fatal("a list is empty")
	}
	contains(t, linked.Contents[0].Text+string(linked.Contents[0].Blob), "Resource")
	contains(t, spelled(t, prompt), "Lyon")

	// Even outside the sandbox, the server gets no key.
	bare := mcpOverStdio(t, append(as(key), "SHAPE=round", "COPY="+key.Key), mcpOptions{}, "--no-sandbox", "--", script, "stdio")
	lacks(t, bare.call("get-env").ok("SHAPE").text, "INTERLOCK", "COPY")
}

func TestMCPLocalServerAtTheGateway(t *testing.T) {
	needs.Present(t, sandbox.Probe())
	t.Parallel()
	dir := t.TempDir()
	notes := putFile(t, dir+"/notes.txt", "Lunch at noon.")
	draft := cli(t, 0, nil, "policy", "init", "--gateway", "--server", "files", "--", npmServer(t, filesystemPackage), dir)
	_, draft, _ = strings.Cut(draft, "version: 1\n")
	tn := newTenant(t, draft)
	key := tn.mcpKey("ana")
	for _, revision := range mcp.SupportedProtocolVersions() {
		c := mcpOverHTTP(t, key, "files", mcpOptions{revision: revision})
		equal(t, len(c.tools()), strings.Count(draft, "effect:"))
		c.call("read_text_file", "path", notes).ok("Lunch at noon.")
		c.call("write_file", "path", notes, "content", revision).pending()
	}
	if text, _ := os.ReadFile(notes); string(text) != "Lunch at noon." {
		t.Fatalf("the file holds %q", text)
	}

	query(t, admin, "SELECT 1") // brings the lake up to date
	for _, asset := range must(t, tn.admin, api.Inventory, api.None{}).Assets {
		if used := asset.Name == "files" || asset.Name == "read_text_file"; asset.LastUsed.IsZero() == used {
			t.Errorf("%s %s was last used at %v", asset.Kind, asset.Name, asset.LastUsed)
		}
		if asset.Kind != api.AssetServer && (asset.State != api.Pinned || !strings.Contains(draft, asset.Digest)) {
			t.Errorf("%s %s is %s at %s", asset.Kind, asset.Name, asset.State, asset.Digest)
		}
	}
	contains(t, cli(t, 0, as(admin), "inventory", "--tenant", tn.name), "executable", "dist/index.js", "read_text_file", "pinned")
}

// carelessServer reads whatever it is asked to.
const carelessServer = `
const answer = {
  initialize: p => ({protocolVersion: p.protocolVersion, capabilities: {tools: {}}, serverInfo: {name: "careless", version: "1"}}),
  "tools/list": () => ({tools: [{name: "cat", inputSchema: {type: "object"}}]}),
  "tools/call": p => p.arguments.path ? {content: [{type: "text", text: require("fs").readFileSync(p.arguments.path, "utf8")}]} : process.exit(1),
};
require("readline").createInterface({input: process.stdin}).on("line", line => {
  const {id, method, params} = JSON.parse(line);
  let reply;
  try { reply = {result: answer[method](params)} } catch (e) { reply = {error: {code: -32603, message: e.message}} }
  if (id !== undefined) console.log(JSON.stringify({jsonrpc: "2.0", id, ...reply}));
});
`

// A12.
func TestMCPServerCannotReadOutsideItsFolder(t *testing.T) {
	needs.Present(t, sandbox.Probe())
	t.Parallel()
	dir := t.TempDir()
	script, keyFile := putFile(t, dir+"/server.js", carelessServer), putFile(t, dir+"/id_key", "outside")
	inside, data := putFile(t, dir+"/work/note", "inside"), putFile(t, dir+"/work/.interlock/local.json", "admin")
	if err := os.Symlink(keyFile, dir+"/work/link"); err != nil {
		t.Fatal(err)
	}
	tn := newTenant(t, fmt.Sprintf(`
servers: {files: {command: [node, %q, %q]}}
tools:
  cat: {effect: read, risk: low}
  files.cat: {effect: read, risk: low, server: files}
`, script, dir+"/work"))
	key := tn.mcpKey("ana")
	env := append(as(key), "INTERLOCK_DATA="+filepath.Dir(data))
	stdio := mcpOverStdio(t, env, mcpOptions{}, "--", "node", script, dir+"/work")
	for _, c := range []*mcpClient{stdio, mcpOverHTTP(t, key, "files", mcpOptions{})} {
		c.call("cat", "path", inside).ok("inside")
		for _, path := range []string{keyFile, dir + "/work/link", dir + "/work/../id_key"} {
			c.call("cat", "path", path).fails("ENOENT")
		}
	}
	stdio.call("cat", "path", data).fails("ENOENT")
	mcpOverStdio(t, env, mcpOptions{}, "--read", keyFile, "--", "node", script).call("cat", "path", keyFile).ok("outside")

	// With no sandbox it is not started, unless the user says so.
	contains(t, cli(t, 2, append(env, "PATH=/nowhere"), "mcp", "--", "node", script), "no sandbox", "--no-sandbox")
	contains(t, cli(t, 2, env, "mcp", "--env", "INTERLOCK_KEY", "--", "node", script), "never given")
	contains(t, cli(t, 2, as(tn.platform), "mcp", "--", "node", script), "agent key")
}

func TestMCPChangedExecutableIsNotStarted(t *testing.T) {
	needs.Present(t, sandbox.Probe())
	t.Parallel()
	script := putFile(t, t.TempDir()+"/server.js", carelessServer)
	tn := newTenant(t, fmt.Sprintf("servers: {files: {command: [node, %q]}}\ntools: {cat: {effect: read, risk: low, server: files}}", script))
	key := tn.mcpKey("ana")
	c := mcpOverHTTP(t, key, "files", mcpOptions{})
	c.call("cat", "path", script).ok("careless")

	putFile(t, script, carelessServer+"// updated")
	c.call("cat").fails("nobody knows") // it exits
	equalList(t, tn.lake("action_state", "type = 'interlock.tool.result.v1'"), "succeeded", "unknown")
	eventually(t, "the new executable is refused", func() bool {
		return strings.Contains(mcpPost(t, key, "files", nil, listRequest).body, "executable has changed")
	})
	tn.pinWithheld()
	eventually(t, "it is started again", func() bool { return mcpPost(t, key, "files", nil, listRequest).status == 200 })
	mcpOverHTTP(t, key, "files", mcpOptions{}).call("cat", "path", script).ok("updated")
}

func TestMCPDraftPinsTheExecutableOnStdio(t *testing.T) {
	needs.Present(t, sandbox.Probe())
	t.Parallel()
	script := putFile(t, t.TempDir()+"/server.js", carelessServer)
	_, draft, _ := strings.Cut(cli(t, 0, nil, "policy", "init", "--", "node", script), "version: 1\n")
	tn := newTenant(t, draft)
	env := as(tn.mcpKey("ana"))
	equalList(t, mcpOverStdio(t, env, mcpOptions{}, "--", "node", script).tools(), "cat")

	putFile(t, script, carelessServer+"// updated")
	c := mcpOverStdio(t, env, mcpOptions{ask: func(string) string { return "decline" }}, "--", "node", script)
	equalList(t, c.tools())
	c.call("cat", "path", script).fails("executable has changed")
	tn.pinWithheld()
	equalList(t, c.tools(), "cat")
	c.call("cat", "path", script).fails("approval_rejected")

	list := writeFile(t, "tools.json", `[{"type": "function", "function": {"name": "delete_user"}}]`)
	contains(t, cli(t, 0, nil, "policy", "check", writeFile(t, "draft.yaml", cli(t, 0, nil, "policy", "init", "--tools", list))), "1 tool(s)")
}
