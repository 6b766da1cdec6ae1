//go:build unix && !linux

package file

import "os"

func writersOf(*os.File) writers { return unknownWriters }

func endOfHole(_ *os.File, offset int64) int64 { return offset }
