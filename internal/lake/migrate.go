package lake

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/interlock-guard/interlock/schemas/migrations"
)

// ErrNewerSchema means that a later release has migrated the lake.
var ErrNewerSchema = errors.New("the lake was written by a newer Interlock; upgrade this one")

const bootstrap = `CREATE DATABASE IF NOT EXISTS interlock;
CREATE TABLE IF NOT EXISTS interlock.migrations (version UInt32, applied DateTime DEFAULT now())
ENGINE = MergeTree ORDER BY version;
`

// Migrate brings the schema up to date. Replicas may call it at the same time.
func (l *Lake) Migrate(ctx context.Context) error {
	files, err := fs.Glob(migrations.Files, "*.sql")
	if err != nil {
		return err
	}
	if err := l.runScript(ctx, bootstrap); err != nil {
		return fmt.Errorf("prepare the lake: %w", err)
	}
	var applied uint32
	if err := l.one(ctx, "SELECT max(version) FROM interlock.migrations", nil, &applied); err != nil {
		return err
	}
	if int(applied) > len(files) {
		return ErrNewerSchema
	}
	for i := int(applied); i < len(files); i++ {
		script, err := migrations.Files.ReadFile(files[i])
		if err != nil {
			return err
		}
		done := fmt.Sprintf("INSERT INTO interlock.migrations (version) SELECT %d;\n", i+1)
		if err := l.runScript(ctx, string(script)+done); err != nil {
			return fmt.Errorf("migration %s: %w", files[i], err)
		}
	}
	return nil
}

func (l *Lake) runScript(ctx context.Context, script string) error {
	// A checkout on Windows may have changed the ends of the lines.
	for statement := range strings.SplitSeq(strings.ReplaceAll(script, "\r\n", "\n"), ";\n") {
		if strings.TrimSpace(statement) == "" {
			continue
		}
		if err := l.Exec(ctx, statement, nil); err != nil {
			return err
		}
	}
	return nil
}
