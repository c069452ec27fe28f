//go:build !linux

package sandbox

import (
	"context"
	"errors"
)

func try() error { return errors.New("bubblewrap runs only on Linux") }

func launch(context.Context, Spec, wiring) (*running, error) { return nil, ErrUnavailable }
