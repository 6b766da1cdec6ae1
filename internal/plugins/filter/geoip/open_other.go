//go:build !unix

package geoip

func openFile(path string) (*file, error) { return openWithLibrary(path) }
