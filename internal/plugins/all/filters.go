package all

import (
	"github.com/sluice/sluice/internal/plugin"
	"github.com/sluice/sluice/internal/plugins/filter/date"
	"github.com/sluice/sluice/internal/plugins/filter/drop"
	"github.com/sluice/sluice/internal/plugins/filter/geoip"
	"github.com/sluice/sluice/internal/plugins/filter/grok"
	"github.com/sluice/sluice/internal/plugins/filter/json"
	"github.com/sluice/sluice/internal/plugins/filter/mutate"
	"github.com/sluice/sluice/internal/plugins/filter/useragent"
)

func filters() plugin.Catalog {
	return plugin.Catalog{
		date.Spec(),
		drop.Spec(),
		geoip.Spec(),
		grok.Spec(),
		json.Spec(),
		mutate.Spec(),
		useragent.Spec(),
	}
}
