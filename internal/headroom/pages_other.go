//go:build !linux

package headroom

// ReleaseCode does nothing outside Linux.
func ReleaseCode() {}
