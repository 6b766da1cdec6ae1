package file

import (
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
)

// troubles are the things that fail just now, by path. They are safe for concurrent use.
type troubles struct {
	log *slog.Logger
	mu  sync.Mutex
	all map[string]error
}

// set logs a failure when it begins or changes, not each time that it is met.
func (t *troubles) set(path string, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if old := t.all[path]; old == nil || old.Error() != err.Error() {
		t.log.Error("the file input cannot use a file", "path", path, "error", err)
	}
	if t.all == nil {
		t.all = map[string]error{}
	}
	t.all[path] = err
}

func (t *troubles) clear(path string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.all, path)
}

func (t *troubles) first() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.all) == 0 {
		return nil
	}
	err := t.all[slices.Min(slices.Collect(maps.Keys(t.all)))]
	if len(t.all) > 1 {
		return fmt.Errorf("%w (and %d more files; see the log)", err, len(t.all)-1)
	}
	return err
}
