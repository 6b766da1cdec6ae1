package kubernetes

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/sluice/sluice/internal/store"
)

// The node's pods are kept in a file, so that after a restart the lines of a pod that is gone, or of
// any pod while the API is down, still get its metadata.
const (
	savedVersion = 1
	saveGap      = time.Second
)

type saved struct {
	Version int     `json:"version"`
	Pods    []*life `json:"pods"`
}

// restore reads the file. A damaged one costs only what the API can no longer tell.
func (s *objects) restore() error {
	data, err := store.ReadFile(store.OS{}, s.file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var file saved
	if err == nil {
		err = json.Unmarshal(data, &file)
	}
	if file.Version > savedVersion {
		return fmt.Errorf("%s was written by a later release, in version %d of its format", s.file, file.Version)
	}
	if err != nil {
		s.log.Warn("cannot read the saved pods, so they are fetched again", "file", s.file, "error", err)
		return nil
	}
	for _, pod := range file.Pods {
		if pod != nil && pod.Object != nil {
			l := s.put(pod.Object)
			l.IDs, l.Deleted = pod.IDs, pod.Deleted
		}
	}
	return nil
}

func (s *objects) markUnsaved() {
	select {
	case s.unsaved <- struct{}{}:
	default:
	}
}

// keepSaved writes the file after each change, with a gap between writes, and once more at the stop.
func (s *objects) keepSaved() {
	for s.ctx.Err() == nil {
		select {
		case <-s.unsaved:
			s.save()
		case <-s.ctx.Done():
		}
		select {
		case <-time.After(saveGap):
		case <-s.ctx.Done():
		}
	}
	if len(s.unsaved) > 0 {
		s.save()
	}
}

func (s *objects) save() {
	file := saved{Version: savedVersion}
	s.mu.Lock()
	for _, lives := range s.lives {
		for _, l := range lives {
			if s.onNode(l) {
				file.Pods = append(file.Pods, l)
			}
		}
	}
	data, err := json.Marshal(file)
	s.mu.Unlock()
	disk := store.OS{Private: true} // annotations can hold secrets
	if err == nil {
		err = disk.MkdirAll(filepath.Dir(s.file))
	}
	if err == nil {
		err = store.WriteFile(disk, s.file, data)
	}
	if err != nil {
		s.failures.Warn(s.log, "cannot save the pods, so a restart forgets those that are deleted", "file", s.file, "error", err)
	}
}
