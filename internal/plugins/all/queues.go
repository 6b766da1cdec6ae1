package all

import (
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/queue/disk"
	"github.com/sluice/sluice/internal/queue/kafka"
	"github.com/sluice/sluice/internal/queue/memory"
)

func queues() load.Catalog {
	return load.Catalog{
		disk.Spec(),
		kafka.Spec(),
		memory.Spec(),
		memory.SynchronousSpec(),
	}
}
