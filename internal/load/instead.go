package load

import (
	"slices"
	"strings"

	"github.com/sluice/sluice/plugin"
)

// Instead returns what to use in place of a plugin of Logstash that Sluice lacks, or "".
func Instead(kind plugin.Kind, name string) string {
	for line := range strings.Lines(substitutes) {
		head, advice, _ := strings.Cut(line, ": ")
		words := strings.Fields(head)
		if len(words) > 1 && words[0] == string(kind) && slices.Contains(words[1:], name) {
			return strings.TrimSpace(advice)
		}
	}
	return ""
}

// substitutes has a kind, the names of its plugins, and the advice for them on each line.
const substitutes = `
input java_generator: use the generator input
input java_stdin: use the stdin input
input lumberjack: use the beats input, which speaks both versions of Lumberjack
input azure_event_hubs azureeventhub: use the kafka input on the namespace's Kafka endpoint, port 9093, with SASL_SSL and the mechanism PLAIN
input elastic_serverless_forwarder: use the http input, with additional_codecs => { "application/x-ndjson" => "json_lines" }
input github: use the http input for the webhook; it does not check the signature
input graphite: use the tcp input, and dissect each line with "%{metric} %{value} %{time}"
input snmptrap: have snmptrapd log to a file or to syslog, and use the file or syslog input
input snmp: run snmpget or snmpwalk with the exec input
input eventlog wmi: run Winlogbeat or Metricbeat on the Windows host, and use the beats input
input log4j log4j2: write JSON from a file or socket appender, and use the file or tcp input
input jmx: expose the beans with Jolokia, and use the http_poller input
input couchdb_changes rss rest salesforce: poll the service's HTTP API with the http_poller input
input sqlite: run sqlite3 -json with the exec input and the json codec
input mongodb: run mongoexport with the exec input and the json_lines codec
input varnishlog: run varnishncsa or varnishlog with the pipe input
input mqtt: run your broker's command-line subscriber with the pipe input
input jms stomp: if the broker is RabbitMQ or can forward to it, use the rabbitmq input
input google_pubsub: make a push subscription to the http input
input kinesis: have Amazon Data Firehose deliver the stream to S3, and read it from there
input gelfx: use the gelf input
input fluentd: use the forward input
codec java_line: use the line codec
codec java_plain: use the plain codec
codec jdots: use the dots codec
codec json_stream json_spooler oldlogstashjson: use the json_lines codec
codec gzip_lines: the file input unpacks gzip files with mode => "read", and the http input unpacks bodies; use the line codec there
codec cloudfront: use the line codec, drop the lines that start with #, and parse the rest with the csv filter
codec graphite: use the line codec, with a format such as "%{metric} %{value} %{+%s}" to write, or with the dissect filter to read
codec collectd: have collectd's write_http plugin send JSON to the http input
codec edn edn_lines: have the other end use JSON, and use the json or json_lines codec
codec leef: use the line codec, and parse the header with dissect and the rest with kv
codec nmap: read the report whole, and parse it with the xml filter
codec sflow: have sflowtool print lines, and run it with the pipe input
filter java_uuid: use the uuid filter
filter anonymize checksum hashid: use the fingerprint filter
filter multiline: use the multiline codec on the input
filter alter: use the mutate filter inside conditionals
filter environment: use add_field in a mutate filter, with "${NAME}" as the value
filter elapsed collate: use the aggregate filter
filter range: use conditionals with < and >
filter punct: use the fingerprint filter with method => "PUNCTUATION"
filter rest: use the http filter
filter opensearch: use the elasticsearch filter, which works with OpenSearch too
filter extractnumbers: use the grok filter with %{NUMBER}
filter metricize: use the split or clone filter
filter age bytes math base64 cipher i18n: use the ruby filter
filter elastic_integration: leave the ingest pipelines to Elasticsearch, which runs them when it indexes
output sink: use the null output
output java_stdout: use the stdout output
output amazon_es: use the opensearch output, with auth_type => { "type" => "aws_iam" }
output elasticsearch_java elasticsearch_http: use the elasticsearch output
output lumberjack: use the logstash output, with a logstash input at the other end
output fluentd: use the forward output
output exec pipe: Sluice never gives event text to a shell; write to a FIFO with the file output, and have the program read that
output graphite: use the tcp output, with codec => line { format => "%{metric} %{value} %{+%s}" }
output opentsdb: use the tcp output, with a line codec whose format is a put command
output statsd dogstatsd: use the udp output, with codec => line { format => "%{metric}:1|c" }
output influxdb: use the http output, with format => "message" and a message in the line protocol
output nagios: use the file output on the command file, with a line codec whose format is the command
output datadog datadog_logs datadog_metrics newrelic dynatrace sumologic loggly logzio coralogix: use the http output on the service's HTTP intake
output slack pagerduty opsgenie hipchat redmine: use the http output on the service's webhook or API, with the option mapping
output elastic_app_search elastic_workplace_search solr_http: use the http output on the service's API, with format => "json_batch"
output google_cloud_storage: use the s3 output, with an HMAC key and Cloud Storage's S3 endpoint
output azure_event_hubs: use the kafka output on the namespace's Kafka endpoint, port 9093, with SASL_SSL and the mechanism PLAIN
output webhdfs jdbc mongodb google_bigquery: write files with the file, csv or s3 output, and load them with the store's own tool
output stomp jms: if the broker is RabbitMQ or can take from it, use the rabbitmq output
`
