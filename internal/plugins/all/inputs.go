package all

import (
	"github.com/sluice/sluice/internal/plugin"
)

func inputs() plugin.Catalog {
	return plugin.Catalog{}
}
