package all

import (
	"github.com/sluice/sluice/internal/plugin"
)

func codecs() plugin.Catalog {
	return plugin.Catalog{}
}
