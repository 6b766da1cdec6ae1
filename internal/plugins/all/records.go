package all

import (
	"github.com/sluice/sluice/internal/load"
	recordcodec "github.com/sluice/sluice/internal/plugins/codec/record"
	"github.com/sluice/sluice/internal/plugins/filter/contentmodifier"
	"github.com/sluice/sluice/internal/plugins/filter/grep"
	"github.com/sluice/sluice/internal/plugins/filter/lua"
	"github.com/sluice/sluice/internal/plugins/filter/modify"
	"github.com/sluice/sluice/internal/plugins/filter/nest"
	"github.com/sluice/sluice/internal/plugins/filter/parser"
	"github.com/sluice/sluice/internal/plugins/filter/ratelimit"
	"github.com/sluice/sluice/internal/plugins/filter/recordmodifier"
	"github.com/sluice/sluice/internal/plugins/filter/rewritetag"
	"github.com/sluice/sluice/internal/plugins/filter/typeconverter"
	recordpredicate "github.com/sluice/sluice/internal/plugins/predicate/record"
)

func records() load.Catalog {
	return load.Catalog{
		contentmodifier.Spec(),
		grep.Spec(),
		lua.Spec(),
		modify.Spec(),
		nest.Spec(),
		parser.Spec(),
		ratelimit.Spec(),
		recordmodifier.Spec(),
		rewritetag.Spec(),
		typeconverter.Spec(),
		recordpredicate.Spec(),
		recordcodec.Spec(),
	}
}
