//go:build !unix

package cli

import "os"

func logStream() *os.File { return os.Stderr }
