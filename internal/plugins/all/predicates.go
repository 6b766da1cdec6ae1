package all

import (
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/plugins/predicate/ifelse"
	"github.com/sluice/sluice/internal/plugins/predicate/ifelseruby"
)

func predicates() load.Catalog {
	return load.Catalog{
		ifelse.Spec(),
		ifelseruby.Spec(),
	}
}
