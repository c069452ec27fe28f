package sandbox

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const watchEvery = 100 * time.Millisecond

// watch keeps the limits that the kernel keeps only for each process alone, or
// not for root, until ctx ends.
func watch(ctx context.Context, pid int, l Limits, stop context.CancelCauseFunc) {
	started := time.Now()
	tick := time.NewTicker(watchEvery)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
		var used usage
		for _, child := range children(pid, pid) {
			used.add(child, l)
		}
		switch {
		case l.Time > 0 && time.Since(started) > l.Time:
			stop(limit("time"))
		case used.threads > l.Processes:
			stop(limit("processes"))
		case used.memory > l.Memory:
			stop(limit("memory"))
		}
	}
}

type usage struct {
	threads int
	memory  int64
}

// add counts a process and all below it. One that has just ended counts nothing.
func (u *usage) add(pid int, l Limits) {
	threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	if u.threads += len(threads); u.threads > l.Processes {
		return
	}
	var resident int64
	for _, thread := range threads {
		id, _ := strconv.Atoi(thread.Name())
		if resident == 0 { // the first thread may have ended before the others
			resident = residentBytes(pid, id)
		}
		for _, child := range children(pid, id) {
			u.add(child, l)
		}
	}
	u.memory += resident
}

// residentBytes leaves out mapped files, which the kernel can drop.
func residentBytes(pid, thread int) (total int64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%d/status", pid, thread))
	for line := range strings.Lines(string(status)) {
		if name, value, _ := strings.Cut(line, ":"); name == "RssAnon" || name == "RssShmem" || name == "VmSwap" {
			kib, _ := strconv.ParseInt(strings.Trim(value, " \tkB\n"), 10, 64)
			total += kib << 10
		}
	}
	return total
}

func children(pid, thread int) (pids []int) {
	list, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%d/children", pid, thread))
	for field := range strings.FieldsSeq(string(list)) {
		if child, err := strconv.Atoi(field); err == nil {
			pids = append(pids, child)
		}
	}
	return pids
}

// killTree ends bubblewrap and the sandbox's first process, which takes all the
// others with it. Early on, that process would not yet die with its parent.
func killTree(bwrap *os.Process) error {
	if err := bwrap.Signal(syscall.SIGSTOP); err != nil {
		return err
	}
	for _, child := range children(bwrap.Pid, bwrap.Pid) {
		_ = syscall.Kill(child, syscall.SIGKILL) // it may have ended
	}
	return bwrap.Kill()
}
