package all

import (
	"github.com/sluice/sluice/internal/plugin"
)

func outputs() plugin.Catalog {
	return plugin.Catalog{}
}
