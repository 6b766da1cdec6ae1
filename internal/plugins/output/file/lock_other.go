//go:build !unix

package file

import "context"

const canSyncFolders = false

func lockFile(context.Context, osFile) (unlock func(), err error) { return func() {}, nil }
