package all

import (
	"github.com/sluice/sluice/internal/plugin"
	"github.com/sluice/sluice/internal/queue/disk"
	"github.com/sluice/sluice/internal/queue/kafka"
	"github.com/sluice/sluice/internal/queue/memory"
)

func queues() plugin.Catalog {
	return plugin.Catalog{
		disk.Spec(),
		kafka.Spec(),
		memory.Spec(),
		memory.SynchronousSpec(),
	}
}
