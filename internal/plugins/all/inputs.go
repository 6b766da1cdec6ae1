package all

import (
	"github.com/sluice/sluice/internal/plugin"
	"github.com/sluice/sluice/internal/plugins/input/stdin"
)

func inputs() plugin.Catalog {
	return plugin.Catalog{
		stdin.Spec(),
	}
}
