package all

import (
	"github.com/sluice/sluice/internal/plugin"
)

func queues() plugin.Catalog {
	return plugin.Catalog{}
}
