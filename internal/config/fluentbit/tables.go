package fluentbit

// inputs holds the translations of inputs.
func inputs() map[string]func(*section) component {
	table := map[string]func(*section) component{}
	for _, name := range []string{"cpu", "mem", "disk", "netif"} {
		table[name] = hostInput
	}
	table["dummy"] = dummyInput
	table["exec"] = execInput
	table["forward"] = forwardInput
	table["http"] = httpInput
	table["opentelemetry"] = opentelemetryInput
	table["kafka"] = kafkaInput
	table["stdin"] = stdinInput
	table["syslog"] = syslogInput
	table["tcp"] = tcpInput
	table["udp"] = udpInput
	table["systemd"] = systemdInput
	table["tail"] = tailInput
	return table
}

// filters holds the translations of filters, which also serve as processors.
func filters() map[string]func(*section) component {
	table := map[string]func(*section) component{}
	table["aws"] = awsFilter
	table["content_modifier"] = contentModifier
	table["grep"] = grep
	table["lua"] = luaFilter
	table["kubernetes"] = kubernetes
	table["modify"] = modify
	table["multiline"] = multilineFilter
	table["nest"] = nest
	table["opentelemetry_envelope"] = opentelemetryEnvelope
	table["parser"] = parserFilter
	table["record_modifier"] = recordModifier
	table["rewrite_tag"] = rewriteTag
	table["stdout"] = stdoutFilter
	table["throttle"] = throttle
	table["type_converter"] = typeConverter
	return table
}

// outputTable holds the translations of outputs. Each is one vertex, so that it can be a shard.
func outputTable() map[string]func(*section) component {
	table := map[string]func(*section) component{}
	table["es"] = elasticOutput
	table["cloudwatch_logs"] = cloudwatchOutput
	table["datadog"] = datadogOutput
	table["gelf"] = gelfOutput
	table["nrlogs"] = newRelicOutput
	table["syslog"] = syslogOutput
	table["file"] = fileOutput
	table["http"] = httpOutput
	table["loki"] = lokiOutput
	table["forward"] = forwardOutput
	table["null"] = nullOutput
	table["opensearch"] = elasticOutput
	table["opentelemetry"] = opentelemetryOutput
	table["kafka"] = kafkaOutput
	table["s3"] = s3Output
	table[sharded] = shardedOutput
	table["splunk"] = splunkOutput
	table["stdout"] = stdoutOutput
	table["tcp"] = tcpOutput
	table["udp"] = udpOutput
	return table
}
