package mark

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/sluice/sluice/internal/store"
)

// WriteFile replaces a file that a user may have named: in one step, where its folder allows that.
func WriteFile(path string, data []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	err := errors.Join(store.OS{}.MkdirAll(filepath.Dir(path)), store.WriteFile(store.OS{}, path, data))
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EBUSY) || errors.Is(err, syscall.EROFS) {
		return os.WriteFile(path, data, 0o640) // a file that is mounted, or writable, on its own
	}
	return err
}
