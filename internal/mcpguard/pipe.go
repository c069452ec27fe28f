package mcpguard

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/interlock-guard/interlock/internal/jsonv"
)

// MaxAnswer bounds one answer of a server, or one stream of its notices.
const MaxAnswer = 64 << 20

// pipe is the connection to a local server. Unlike the SDK's, it keeps answers
// [verbatim], parses a line only once, and passes over what is no message, such
// as a server's greeting.
type pipe struct {
	lines *bufio.Scanner
	close func() error
	// awaited has a [verbatim] by the id of its request.
	awaited sync.Map

	writing sync.Mutex
	to      io.Writer
}

// Pipe is the transport to a server's standard output and input. Closing the
// process must end a read.
func Pipe(from io.Reader, to io.Writer, process io.Closer) mcp.Transport {
	p := &pipe{lines: bufio.NewScanner(from), to: to, close: sync.OnceValue(process.Close)}
	p.lines.Buffer(make([]byte, 64<<10), MaxAnswer)
	return p
}

func (p *pipe) Connect(context.Context) (mcp.Connection, error) { return p, nil }

func (p *pipe) Close() error { return p.close() }

func (*pipe) SessionID() string { return "" }

func (p *pipe) Read(context.Context) (jsonrpc.Message, error) {
	for p.lines.Scan() {
		message, err := decodeMessage(jsonv.TrimBOM(p.lines.Bytes()))
		if err != nil {
			continue
		}
		if answer, ok := message.(*jsonrpc.Response); ok {
			if v, ok := p.awaited.LoadAndDelete(answer.ID); ok {
				v.(*verbatim).keep(answer.Result)
			}
		}
		return message, nil
	}
	return nil, cmp.Or(p.lines.Err(), io.EOF)
}

// decodeMessage reads a result, which may be long, in one pass.
func decodeMessage(line []byte) (jsonrpc.Message, error) {
	var answer struct {
		ID     float64        `json:"id"`
		Result jsontext.Value `json:"result"`
	}
	if json.Unmarshal(line, &answer, lenient) != nil || answer.Result.Kind() != '{' {
		return jsonrpc.DecodeMessage(line)
	}
	id, err := jsonrpc.MakeID(answer.ID)
	return &jsonrpc.Response{ID: id, Result: []byte(answer.Result)}, err
}

func (p *pipe) Write(ctx context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() {
		if v := verbatimOf(ctx); v != nil {
			p.awaited.Store(request.ID, v)
			v.forget = func() { p.awaited.Delete(request.ID) }
		}
	}
	p.writing.Lock()
	defer p.writing.Unlock()
	_, err = p.to.Write(append(line, '\n'))
	return err
}
