//go:build linux

package main

import (
	"fmt"
	"os"
	"syscall"
)

// disk is a small tmpfs for one server's store, so that no real disk is filled.
type disk struct {
	path string
	size int
}

func mountDisk(path string, size int) (*disk, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	if err := syscall.Mount("tmpfs", path, "tmpfs", 0, fmt.Sprint("size=", size)); err != nil {
		return nil, err
	}
	return &disk{path, size}, nil
}

// fill shrinks the disk to what it holds.
func (d *disk) fill() error {
	var stat syscall.Statfs_t
	if err := syscall.Statfs(d.path, &stat); err != nil {
		return err
	}
	return d.resize(int(stat.Blocks-stat.Bfree+8) * int(stat.Bsize))
}

func (d *disk) free() error { return d.resize(d.size) }

func (d *disk) resize(size int) error {
	return syscall.Mount("tmpfs", d.path, "tmpfs", syscall.MS_REMOUNT, fmt.Sprint("size=", size))
}

func (d *disk) unmount() { _ = syscall.Unmount(d.path, syscall.MNT_DETACH) }
