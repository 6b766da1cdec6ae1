package all

import (
	"github.com/sluice/sluice/internal/load"
	recordcodec "github.com/sluice/sluice/internal/plugins/codec/record"
	"github.com/sluice/sluice/internal/plugins/filter/contentmodifier"
	"github.com/sluice/sluice/internal/plugins/filter/ec2"
	"github.com/sluice/sluice/internal/plugins/filter/grep"
	"github.com/sluice/sluice/internal/plugins/filter/lua"
	"github.com/sluice/sluice/internal/plugins/filter/modify"
	"github.com/sluice/sluice/internal/plugins/filter/nest"
	"github.com/sluice/sluice/internal/plugins/filter/parser"
	"github.com/sluice/sluice/internal/plugins/filter/ratelimit"
	"github.com/sluice/sluice/internal/plugins/filter/recordmodifier"
	"github.com/sluice/sluice/internal/plugins/filter/rewritetag"
	"github.com/sluice/sluice/internal/plugins/filter/stdout"
	"github.com/sluice/sluice/internal/plugins/filter/typeconverter"
	"github.com/sluice/sluice/internal/plugins/input/hoststats"
	recordpredicate "github.com/sluice/sluice/internal/plugins/predicate/record"
)

func records() load.Catalog {
	return load.Catalog{
		contentmodifier.Spec(),
		ec2.Spec(),
		grep.Spec(),
		lua.Spec(),
		modify.Spec(),
		nest.Spec(),
		parser.Spec(),
		ratelimit.Spec(),
		recordmodifier.Spec(),
		rewritetag.Spec(),
		stdout.Spec(),
		typeconverter.Spec(),
		hoststats.Spec(),
		recordpredicate.Spec(),
		recordcodec.Spec(),
	}
}
