package lake

import (
	"bufio"
	"context"
	"encoding/binary"
	"io"
)

const insertRowsSQL = "INSERT INTO interlock.audit (tenant, seq, batch, leaf, content, hashes, mark)"

// insertRows streams the rows. The driver's own batch would copy them all, and
// then again into a buffer that each of its connections keeps.
func (l *Lake) insertRows(ctx context.Context, b Batch) error {
	if l.native {
		return l.appendRows(ctx, b)
	}
	body, w := io.Pipe()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		w.CloseWithError(b.writeBlock(w))
	}()
	err := l.conn.InsertFormat(ctx, "Native", insertRowsSQL, body)
	_ = body.Close()
	<-ended // the rows are the caller's again
	return err
}

// appendRows is for the native protocol, which takes no stream.
func (l *Lake) appendRows(ctx context.Context, b Batch) error {
	batch, err := l.conn.PrepareBatch(ctx, insertRowsSQL)
	if err != nil {
		return err
	}
	defer batch.Close()
	for _, r := range b.Rows {
		if err := batch.Append(r.Tenant, uint64(r.Seq), b.Number, r.Leaf, r.Content, r.Hashes, r.Mark); err != nil {
			return err
		}
	}
	return batch.Send()
}

// writeBlock writes the rows as one block of ClickHouse's format Native. A
// block says first how many rows it has, so one that is cut off stores none.
func (b Batch) writeBlock(to io.Writer) error {
	w := blockWriter{bufio.NewWriterSize(to, 32<<10)}
	columns := []struct {
		name, kind string
		write      func(*Row)
	}{
		{"tenant", "String", func(r *Row) { w.text(r.Tenant) }},
		{"seq", "UInt64", func(r *Row) { w.number(uint64(r.Seq)) }},
		{"batch", "UInt64", func(*Row) { w.number(b.Number) }},
		{"leaf", "String", func(r *Row) { w.bytes(r.Leaf) }},
		{"content", "String", func(r *Row) { w.bytes(r.Content) }},
		{"hashes", "String", func(r *Row) { w.bytes(r.Hashes) }},
		{"mark", "UInt64", func(r *Row) { w.number(r.Mark) }},
	}
	w.count(len(columns))
	w.count(len(b.Rows))
	for _, c := range columns {
		w.text(c.name)
		w.text(c.kind)
		for i := range b.Rows {
			if c.write(&b.Rows[i]); b.Pause != nil && i%16 == 0 {
				b.Pause()
			}
		}
	}
	return w.Flush()
}

// blockWriter keeps its first error for Flush.
type blockWriter struct{ *bufio.Writer }

func (w blockWriter) count(n int) {
	_, _ = w.Write(binary.AppendUvarint(w.AvailableBuffer(), uint64(n)))
}

func (w blockWriter) number(n uint64) {
	_, _ = w.Write(binary.LittleEndian.AppendUint64(w.AvailableBuffer(), n))
}

func (w blockWriter) text(s string) {
	w.count(len(s))
	_, _ = w.WriteString(s)
}

func (w blockWriter) bytes(b []byte) {
	w.count(len(b))
	_, _ = w.Write(b)
}
