package main

import (
	"os"
	"runtime/debug"
)

const (
	// heapGrowth is half of Go's default. Under load most of the heap is NATS's
	// cache of fresh blocks, which holds no pointers and is cheap to collect around.
	heapGrowth = 50 // percent
	// heapFloor keeps a small heap from being collected every few calls: the MCP
	// SDK takes a new 32 KiB buffer for each value that it decodes.
	heapFloor = 64 << 20
)

// paceCollector returns the floor, which the caller keeps alive. It is never
// touched, so it takes no memory, but the collector counts it.
func paceCollector() []byte {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(heapGrowth)
	}
	return make([]byte, heapFloor)
}
