package all

import (
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/plugins/input/beats"
	"github.com/sluice/sluice/internal/plugins/input/deadletterqueue"
	"github.com/sluice/sluice/internal/plugins/input/dummy"
	"github.com/sluice/sluice/internal/plugins/input/elasticsearch"
	"github.com/sluice/sluice/internal/plugins/input/exec"
	"github.com/sluice/sluice/internal/plugins/input/file"
	"github.com/sluice/sluice/internal/plugins/input/forward"
	"github.com/sluice/sluice/internal/plugins/input/gelf"
	"github.com/sluice/sluice/internal/plugins/input/generator"
	"github.com/sluice/sluice/internal/plugins/input/heartbeat"
	"github.com/sluice/sluice/internal/plugins/input/http"
	"github.com/sluice/sluice/internal/plugins/input/httppoller"
	"github.com/sluice/sluice/internal/plugins/input/jdbc"
	"github.com/sluice/sluice/internal/plugins/input/journald"
	"github.com/sluice/sluice/internal/plugins/input/kafka"
	"github.com/sluice/sluice/internal/plugins/input/opentelemetry"
	"github.com/sluice/sluice/internal/plugins/input/rabbitmq"
	"github.com/sluice/sluice/internal/plugins/input/redis"
	"github.com/sluice/sluice/internal/plugins/input/relp"
	"github.com/sluice/sluice/internal/plugins/input/s3"
	"github.com/sluice/sluice/internal/plugins/input/sqs"
	"github.com/sluice/sluice/internal/plugins/input/stdin"
	"github.com/sluice/sluice/internal/plugins/input/syslog"
	"github.com/sluice/sluice/internal/plugins/input/tcp"
	"github.com/sluice/sluice/internal/plugins/input/udp"
	"github.com/sluice/sluice/internal/plugins/input/unix"
)

func inputs() load.Catalog {
	return load.Catalog{
		beats.AgentSpec(),
		beats.Spec(),
		deadletterqueue.Spec(),
		dummy.Spec(),
		elasticsearch.OpenSearchSpec(),
		elasticsearch.Spec(),
		exec.PipeSpec(),
		exec.Spec(),
		file.Spec(),
		file.TailSpec(),
		forward.Spec(),
		gelf.Spec(),
		generator.Spec(),
		heartbeat.Spec(),
		http.LogstashSpec(),
		http.RecordSpec(),
		http.Spec(),
		jdbc.Spec(),
		journald.Spec(),
		kafka.Spec(),
		httppoller.Spec(),
		opentelemetry.Spec(),
		rabbitmq.Spec(),
		redis.Spec(),
		relp.Spec(),
		s3.Spec(),
		sqs.Spec(),
		stdin.Spec(),
		syslog.Spec(),
		tcp.Spec(),
		udp.Spec(),
		unix.Spec(),
	}
}
