//go:build !unix

package cli

import "os"

func withoutSIGPIPE(stream *os.File) *os.File { return stream }
