package settings

// unsupported holds Logstash's settings that have no effect here, or that are refused by name
// unless they are off or empty.
type unsupported struct {
	BatchDelay     struct{} `opt:"pipeline.batch.delay" ignored:"a worker takes what is waiting and never lingers"`
	UnsafeShutdown bool     `opt:"pipeline.unsafe_shutdown" ignored:"a shutdown always ends by pipeline.shutdown_timeout"`
	SeparateLogs   bool     `opt:"pipeline.separate_logs" ignored:"the log goes to stderr, and each line names its pipeline"`
	System         bool     `opt:"pipeline.system" ignored:"it only hides a pipeline from X-Pack"`
	Sampling       struct{} `opt:"pipeline.batch.metrics.sampling_mode" ignored:"every batch is counted"`
	Superuser      bool     `opt:"allow_superuser" ignored:"Sluice runs as any user"`
	Collect        bool     `opt:"metric.collect" ignored:"counters are touched once a batch and are always on"`
	ConfigDebug    bool     `opt:"config.debug" ignored:"sluice graph prints the compiled config"`
	PathLogs       struct{} `opt:"path.logs" ignored:"the log goes to stderr"`
	FixDuplicates  bool     `opt:"log.format.json.fix_duplicate_message_fields" ignored:"the JSON log has no duplicate fields"`
	SlowWarn       struct{} `opt:"slowlog.threshold.warn" ignored:"the monitoring API gives each vertex's time"`
	SlowInfo       struct{} `opt:"slowlog.threshold.info" ignored:"the monitoring API gives each vertex's time"`
	SlowDebug      struct{} `opt:"slowlog.threshold.debug" ignored:"the monitoring API gives each vertex's time"`
	SlowTrace      struct{} `opt:"slowlog.threshold.trace" ignored:"the monitoring API gives each vertex's time"`

	Chunking struct{} `opt:"pipeline.batch.output_chunking.growth_threshold_factor" ignored:"a request that is too large is halved"`

	Recoverable   struct{} `opt:"pipeline.recoverable" ignored:"with config.reload.automatic, a pipeline that has failed is always started again"`
	OutputWorkers struct{} `opt:"pipeline.output.workers" ignored:"use pipeline.workers"`
	CloudID       struct{} `opt:"cloud.id" ignored:"only Logstash's modules read it; the elasticsearch output has cloud_id"`
	CloudAuth     struct{} `opt:"cloud.auth" ignored:"only Logstash's modules read it; the elasticsearch output has cloud_auth"`

	PathPlugins struct{} `opt:"path.plugins" refused:"Sluice cannot load Ruby or Java plugins"`
	Modules     struct{} `opt:"modules" refused:"Logstash removed modules; write the pipeline as a config"`
	Management  struct{} `opt:"xpack.management.enabled" refused:"Sluice does not fetch pipelines from Elasticsearch; remove the setting and keep them in files"`
}
