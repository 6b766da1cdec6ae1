package all

import (
	"github.com/sluice/sluice/internal/plugin"
	"github.com/sluice/sluice/internal/plugins/filter/aggregate"
	"github.com/sluice/sluice/internal/plugins/filter/cidr"
	"github.com/sluice/sluice/internal/plugins/filter/clone"
	"github.com/sluice/sluice/internal/plugins/filter/csv"
	"github.com/sluice/sluice/internal/plugins/filter/date"
	"github.com/sluice/sluice/internal/plugins/filter/dedot"
	"github.com/sluice/sluice/internal/plugins/filter/dissect"
	"github.com/sluice/sluice/internal/plugins/filter/drop"
	"github.com/sluice/sluice/internal/plugins/filter/fingerprint"
	"github.com/sluice/sluice/internal/plugins/filter/geoip"
	"github.com/sluice/sluice/internal/plugins/filter/grok"
	"github.com/sluice/sluice/internal/plugins/filter/json"
	"github.com/sluice/sluice/internal/plugins/filter/jsonencode"
	"github.com/sluice/sluice/internal/plugins/filter/kv"
	"github.com/sluice/sluice/internal/plugins/filter/mutate"
	"github.com/sluice/sluice/internal/plugins/filter/prune"
	"github.com/sluice/sluice/internal/plugins/filter/ruby"
	"github.com/sluice/sluice/internal/plugins/filter/sleep"
	"github.com/sluice/sluice/internal/plugins/filter/split"
	"github.com/sluice/sluice/internal/plugins/filter/syslogpri"
	"github.com/sluice/sluice/internal/plugins/filter/throttle"
	"github.com/sluice/sluice/internal/plugins/filter/tld"
	"github.com/sluice/sluice/internal/plugins/filter/translate"
	"github.com/sluice/sluice/internal/plugins/filter/truncate"
	"github.com/sluice/sluice/internal/plugins/filter/urldecode"
	"github.com/sluice/sluice/internal/plugins/filter/useragent"
	"github.com/sluice/sluice/internal/plugins/filter/uuid"
	"github.com/sluice/sluice/internal/plugins/filter/xml"
)

func filters() plugin.Catalog {
	return plugin.Catalog{
		aggregate.Spec(),
		cidr.Spec(),
		clone.Spec(),
		csv.Spec(),
		date.Spec(),
		dedot.Spec(),
		dissect.Spec(),
		drop.Spec(),
		fingerprint.Spec(),
		geoip.Spec(),
		grok.Spec(),
		json.Spec(),
		jsonencode.Spec(),
		kv.Spec(),
		mutate.Spec(),
		prune.Spec(),
		ruby.Spec(),
		sleep.Spec(),
		split.Spec(),
		syslogpri.Spec(),
		throttle.Spec(),
		tld.Spec(),
		translate.Spec(),
		truncate.Spec(),
		urldecode.Spec(),
		useragent.Spec(),
		uuid.Spec(),
		xml.Spec(),
	}
}
