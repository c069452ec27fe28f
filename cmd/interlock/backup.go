package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/interlock-guard/interlock/internal/config"
	"github.com/interlock-guard/interlock/internal/datadir"
)

type backupCmd struct {
	File string `arg:"" type:"path" help:"The backup. It holds every key: guard it as you do the folder."`
	Data string `type:"path" placeholder:"DIR" help:"The data folder (default: INTERLOCK_DATA)."`
}

func (c backupCmd) Run(cfg config.Config) error {
	folder, err := filepath.Abs(cmp.Or(c.Data, cfg.Data))
	if err != nil {
		return err
	}
	if strings.HasPrefix(c.File, folder+string(filepath.Separator)) {
		return fmt.Errorf("the backup would be inside the folder that it copies; put it outside %s", folder)
	}
	// An older backup of this name stays until the new one is whole.
	file, err := renameio.NewPendingFile(c.File, renameio.WithStaticPermissions(0o600), renameio.WithTempDir(filepath.Dir(c.File)))
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	if err := datadir.Backup(folder, file); err != nil {
		return err
	}
	if err := file.CloseAtomicallyReplace(); err != nil {
		return err
	}
	fmt.Println("Wrote", c.File)
	return nil
}

type restoreCmd backupCmd

func (c restoreCmd) Run(cfg config.Config) error {
	file, err := os.Open(c.File)
	if err != nil {
		return err
	}
	defer file.Close()
	folder := cmp.Or(c.Data, cfg.Data)
	if err := datadir.Restore(file, folder); err != nil {
		return err
	}
	fmt.Printf("Restored to %s. It knows nothing of what happened after the backup: before agents go on, repeat later revocations, kills and erasures, and reconcile later actions.\n", folder)
	return nil
}
