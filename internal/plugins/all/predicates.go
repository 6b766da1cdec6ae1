package all

import (
	"github.com/sluice/sluice/internal/plugin"
	"github.com/sluice/sluice/internal/plugins/predicate/ifelse"
	"github.com/sluice/sluice/internal/plugins/predicate/ifelseruby"
)

func predicates() plugin.Catalog {
	return plugin.Catalog{
		ifelse.Spec(),
		ifelseruby.Spec(),
	}
}
