package all

import (
	"github.com/sluice/sluice/internal/plugin"
	"github.com/sluice/sluice/internal/plugins/filter/aggregate"
	"github.com/sluice/sluice/internal/plugins/filter/clone"
	"github.com/sluice/sluice/internal/plugins/filter/csv"
	"github.com/sluice/sluice/internal/plugins/filter/date"
	"github.com/sluice/sluice/internal/plugins/filter/dedot"
	"github.com/sluice/sluice/internal/plugins/filter/dissect"
	"github.com/sluice/sluice/internal/plugins/filter/drop"
	"github.com/sluice/sluice/internal/plugins/filter/geoip"
	"github.com/sluice/sluice/internal/plugins/filter/grok"
	"github.com/sluice/sluice/internal/plugins/filter/json"
	"github.com/sluice/sluice/internal/plugins/filter/kv"
	"github.com/sluice/sluice/internal/plugins/filter/mutate"
	"github.com/sluice/sluice/internal/plugins/filter/prune"
	"github.com/sluice/sluice/internal/plugins/filter/ruby"
	"github.com/sluice/sluice/internal/plugins/filter/split"
	"github.com/sluice/sluice/internal/plugins/filter/truncate"
	"github.com/sluice/sluice/internal/plugins/filter/urldecode"
	"github.com/sluice/sluice/internal/plugins/filter/useragent"
)

func filters() plugin.Catalog {
	return plugin.Catalog{
		aggregate.Spec(),
		clone.Spec(),
		csv.Spec(),
		date.Spec(),
		dedot.Spec(),
		dissect.Spec(),
		drop.Spec(),
		geoip.Spec(),
		grok.Spec(),
		json.Spec(),
		kv.Spec(),
		mutate.Spec(),
		prune.Spec(),
		ruby.Spec(),
		split.Spec(),
		truncate.Spec(),
		urldecode.Spec(),
		useragent.Spec(),
	}
}
