package all

import (
	"github.com/sluice/sluice/internal/load"
	recordcodec "github.com/sluice/sluice/internal/plugins/codec/record"
	"github.com/sluice/sluice/internal/plugins/filter/record"
)

func records() load.Catalog {
	return load.Catalog{
		record.Spec(),
		recordcodec.Spec(),
	}
}
