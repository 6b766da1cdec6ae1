package engine

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/queue/disk"
	"github.com/sluice/sluice/internal/store"
)

// CheckStoredQueues refuses a start that would leave the events of a disk queue behind, because
// the graph no longer has a queue with that id in that folder. before is the pipeline that this
// one is to replace, or nil. A queue that another process is running is that one's business.
func (p *Pipeline) CheckStoredQueues(before *Pipeline) error {
	kept, own := p.diskQueues(), map[string][]string{}
	if before != nil {
		own = before.diskQueues()
	}
	roots := slices.Concat([]string{filepath.Clean(p.Settings.QueuePath)}, slices.Collect(maps.Keys(kept)), slices.Collect(maps.Keys(own)))
	slices.Sort(roots)
	for _, root := range slices.Compact(roots) {
		orphans, err := disk.Orphans(root, p.Settings.PipelineID, kept[root])
		if err != nil && kept[root] != nil {
			return fmt.Errorf("looking for stored queues: %w", err)
		} else if err != nil {
			p.log.Warn("cannot look for the disk queues of an earlier config; check path.data", "error", err)
		}
		orphans = slices.DeleteFunc(orphans, func(dir string) bool {
			return !slices.ContainsFunc(own[root], func(id string) bool { return store.Name(id) == filepath.Base(dir) }) && inUse(dir)
		})
		if len(orphans) > 0 {
			return fmt.Errorf("%s still holds events, and this config has no disk queue with that id. "+
				"Run a config that has it, with queue.drain, until it is empty (for a Logstash config: --queue.type persisted); "+
				"or give this pipeline another --pipeline.id or --path.data; or delete the folder to discard them", strings.Join(orphans, " and "))
		}
	}
	return nil
}

// StrayQueues returns the folders below root of the disk queues that hold events, that nobody is
// running, and that belong to none of the given pipelines.
func StrayQueues(root string, pipelineIDs []string) (strays []string) {
	folders, _ := store.OS{}.List(root) // CheckStoredQueues reports a root that cannot be read
	for _, folder := range folders {
		if id, err := url.PathUnescape(folder.Name); err == nil && folder.Dir && !slices.Contains(pipelineIDs, id) {
			held, _ := disk.Orphans(root, id, nil) // what cannot be read is not known to hold events
			strays = append(strays, slices.DeleteFunc(held, inUse)...)
		}
	}
	return strays
}

// HoldsStoredEvents reports whether a pipeline that has ended left events in a disk queue.
func (p *Pipeline) HoldsStoredEvents() bool {
	for root := range p.diskQueues() {
		if held, _ := disk.Orphans(root, p.Settings.PipelineID, nil); len(held) > 0 { // what cannot be read cannot be drained either
			return true
		}
	}
	return false
}

// diskQueues returns the ids of the disk queues, by their path option.
func (p *Pipeline) diskQueues() map[string][]string {
	byRoot := map[string][]string{}
	for _, st := range p.Stages {
		if root := st.Queue.Base().Root; root != "" {
			root = filepath.Clean(root)
			byRoot[root] = append(byRoot[root], st.Node.ID)
		}
	}
	return byRoot
}

func inUse(dir string) bool {
	lock, err := store.OS{}.Lock(dir)
	if err == nil {
		err = lock.Close()
	}
	return errors.Is(err, store.ErrLocked)
}
