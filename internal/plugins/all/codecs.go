package all

import (
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/plugins/codec/avro"
	"github.com/sluice/sluice/internal/plugins/codec/cef"
	"github.com/sluice/sluice/internal/plugins/codec/cloudtrail"
	"github.com/sluice/sluice/internal/plugins/codec/csv"
	"github.com/sluice/sluice/internal/plugins/codec/dots"
	"github.com/sluice/sluice/internal/plugins/codec/esbulk"
	"github.com/sluice/sluice/internal/plugins/codec/fluent"
	"github.com/sluice/sluice/internal/plugins/codec/json"
	"github.com/sluice/sluice/internal/plugins/codec/jsonlines"
	"github.com/sluice/sluice/internal/plugins/codec/line"
	"github.com/sluice/sluice/internal/plugins/codec/msgpack"
	"github.com/sluice/sluice/internal/plugins/codec/multiline"
	"github.com/sluice/sluice/internal/plugins/codec/netflow"
	"github.com/sluice/sluice/internal/plugins/codec/plain"
	"github.com/sluice/sluice/internal/plugins/codec/rubydebug"
)

func codecs() load.Catalog {
	return load.Catalog{
		avro.Spec(),
		cef.Spec(),
		cloudtrail.Spec(),
		csv.Spec(),
		dots.Spec(),
		esbulk.Spec(),
		fluent.Spec(),
		json.Spec(),
		jsonlines.Spec(),
		line.Spec(),
		msgpack.Spec(),
		multiline.Spec(),
		netflow.Spec(),
		plain.Spec(),
		rubydebug.Spec(),
	}
}
