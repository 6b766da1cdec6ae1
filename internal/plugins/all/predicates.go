package all

import (
	"github.com/sluice/sluice/internal/plugin"
)

func predicates() plugin.Catalog {
	return plugin.Catalog{}
}
