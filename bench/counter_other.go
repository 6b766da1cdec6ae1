//go:build unix && !linux

package main

import (
	"errors"
	"os"
)

func openCounter() (*os.File, error) { return nil, errors.ErrUnsupported }
