//go:build !linux

package headroom

// releaseCode does nothing outside Linux.
func releaseCode() {}
