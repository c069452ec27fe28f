package audit

import (
	"runtime"
	"time"

	"github.com/interlock-guard/interlock/internal/bus"
)

const (
	// stretch is how long the sink works before it gives way, and rest for how long.
	stretch = 500 * time.Microsecond
	rest    = 2 * time.Millisecond
)

// pacer spreads a batch's work, since the sink may share its cores with the
// verdicts, and a second's records in one burst would hold those up. It rests
// only for a while, so that on a busy machine the lake does not fall behind.
type pacer struct{ hurry, resumed time.Time }

func newPacer(leisure time.Duration) *pacer {
	now := time.Now()
	return &pacer{hurry: now.Add(leisure), resumed: now}
}

// pause gives way, if the sink has worked for a stretch.
func (p *pacer) pause() {
	if time.Since(p.resumed) < stretch {
		return
	}
	if time.Until(p.hurry) > 0 {
		time.Sleep(rest)
	} else {
		runtime.Gosched()
	}
	p.resumed = time.Now()
}

// nextPage sizes a page, which the bus sends in one burst: at leisure, to about a stretch.
func (p *pacer) nextPage(after, last uint64) bus.Page {
	if time.Until(p.hurry) > 0 {
		return bus.Page{After: after, Last: last, Messages: 128, Bytes: 512 << 10}
	}
	return bus.Page{After: after, Last: last, Messages: 1024, Bytes: 4 << 20}
}
