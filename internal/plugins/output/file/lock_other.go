//go:build !unix

package file

import "context"

func lockFile(context.Context, osFile) (unlock func(), err error) { return func() {}, nil }
