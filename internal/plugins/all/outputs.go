package all

import (
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/plugins/output/clickhouse"
	"github.com/sluice/sluice/internal/plugins/output/cloudwatchlogs"
	"github.com/sluice/sluice/internal/plugins/output/elasticsearch"
	"github.com/sluice/sluice/internal/plugins/output/email"
	"github.com/sluice/sluice/internal/plugins/output/file"
	"github.com/sluice/sluice/internal/plugins/output/forward"
	"github.com/sluice/sluice/internal/plugins/output/gelf"
	"github.com/sluice/sluice/internal/plugins/output/http"
	"github.com/sluice/sluice/internal/plugins/output/kafka"
	"github.com/sluice/sluice/internal/plugins/output/logstash"
	"github.com/sluice/sluice/internal/plugins/output/loki"
	"github.com/sluice/sluice/internal/plugins/output/null"
	"github.com/sluice/sluice/internal/plugins/output/opensearch"
	"github.com/sluice/sluice/internal/plugins/output/opentelemetry"
	"github.com/sluice/sluice/internal/plugins/output/rabbitmq"
	"github.com/sluice/sluice/internal/plugins/output/redis"
	"github.com/sluice/sluice/internal/plugins/output/s3"
	"github.com/sluice/sluice/internal/plugins/output/sharded"
	"github.com/sluice/sluice/internal/plugins/output/splunkhec"
	"github.com/sluice/sluice/internal/plugins/output/sqs"
	"github.com/sluice/sluice/internal/plugins/output/stdout"
	"github.com/sluice/sluice/internal/plugins/output/syslog"
	"github.com/sluice/sluice/internal/plugins/output/tcp"
	"github.com/sluice/sluice/internal/plugins/output/udp"
)

func outputs() load.Catalog {
	return load.Catalog{
		clickhouse.Spec(),
		elasticsearch.RecordSpec(),
		cloudwatchlogs.Spec(),
		elasticsearch.Spec(),
		email.Spec(),
		file.CSVSpec(),
		file.RecordSpec(),
		file.Spec(),
		forward.Spec(),
		gelf.Spec(),
		http.Spec(),
		kafka.Spec(),
		logstash.Spec(),
		loki.Spec(),
		null.Spec(),
		opensearch.Spec(),
		opentelemetry.Spec(),
		rabbitmq.Spec(),
		redis.Spec(),
		s3.Spec(),
		sharded.Spec(),
		splunkhec.Spec(),
		sqs.Spec(),
		stdout.Spec(),
		syslog.Spec(),
		tcp.Spec(),
		udp.Spec(),
	}
}
