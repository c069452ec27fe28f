package main

import (
	"context"
	"fmt"
	"strconv"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/config"
	"github.com/interlock-guard/interlock/internal/duration"
)

type memoryCmd struct {
	List    memoryListCmd    `cmd:"" help:"List a user's memories. The reading goes on record."`
	Correct memoryCorrectCmd `cmd:"" help:"Give a memory another text."`
	Delete  memoryDeleteCmd  `cmd:"" help:"Delete a memory."`
}

type memoryListCmd struct {
	remote
	User string `required:"" help:"The user's id, as the platform sends it."`
}

func (c memoryListCmd) Run(ctx context.Context, cfg config.Config) error {
	return call(ctx, cfg, c.remote, api.ListMemories, api.ByUser{User: c.User}, func(list api.Memories) { printMemories(list.Memories...) })
}

func printMemories(memories ...api.Memory) {
	printTable(memories, "The user has no memories.", "ID KIND VERSION TRUST WRITER EXPIRES QUARANTINED TEXT", func(m api.Memory) []string {
		return []string{m.ID, string(m.Kind), strconv.Itoa(m.Version), m.Trust, m.Writer, when(m.ExpiresAt), m.Quarantined, m.Text}
	})
}

type memoryCorrectCmd struct {
	memoryDeleteCmd
	Text string            `required:"" help:"The new text."`
	TTL  duration.Duration `help:"Keeps it for this time from now, such as 30d."`
}

func (c memoryCorrectCmd) Run(ctx context.Context, cfg config.Config) error {
	fix := api.Correction{ByMemory: api.ByMemory{User: c.User, ID: c.ID}, Text: c.Text, TTL: c.TTL}
	return call(ctx, cfg, c.remote, api.CorrectMemory, fix, func(m api.Memory) { printMemories(m) })
}

type memoryDeleteCmd struct {
	memoryListCmd
	ID string `arg:"" help:"The memory's id."`
}

func (c memoryDeleteCmd) Run(ctx context.Context, cfg config.Config) error {
	return call(ctx, cfg, c.remote, api.DeleteMemory, api.ByMemory{User: c.User, ID: c.ID}, func(m api.ByID) { fmt.Println(m.ID, "is deleted.") })
}
