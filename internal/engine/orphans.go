package engine

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/sluice/sluice/internal/queue/disk"
)

// CheckStoredQueues refuses a start that would leave the events of a disk queue behind, because
// the graph no longer has a queue with that id in that folder.
func (p *Pipeline) CheckStoredQueues() error {
	byRoot := map[string][]string{filepath.Clean(p.Settings.Queue.Path): nil}
	for _, st := range p.Stages {
		if q, ok := st.Queue.(interface{ Root() string }); ok {
			root := filepath.Clean(q.Root())
			byRoot[root] = append(byRoot[root], st.Node.ID)
		}
	}
	for root, ids := range byRoot {
		orphans, err := disk.Orphans(root, p.Settings.PipelineID, ids)
		if err != nil {
			return fmt.Errorf("looking for stored queues: %w", err)
		}
		if len(orphans) > 0 {
			return fmt.Errorf("%s still holds events, and this config has no disk queue with that id. "+
				"Run a config that has it, with queue.drain, until it is empty (for a Logstash config: --queue.type persisted); "+
				"or give this pipeline another --pipeline.id or --path.data; or delete the folder to discard them", strings.Join(orphans, " and "))
		}
	}
	return nil
}
