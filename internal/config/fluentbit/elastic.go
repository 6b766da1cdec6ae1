package fluentbit

import "github.com/sluice/sluice/internal/graph"

// elasticOutput translates the es and opensearch outputs.
func elasticOutput(s *section) component {
	c := s.component("output-es").network()
	if s.text("cloud_id", "") != "" {
		c.pass("cloud_id", "cloud_id")
		s.ignore("Cloud_ID names the server", "host", "port")
	} else {
		c.set("hosts", []graph.Value{s.url("127.0.0.1", "9200", "")})
	}
	c.passElasticAuthentication()
	for _, key := range []string{
		"index", "logstash_prefix", "logstash_prefix_key", "logstash_prefix_separator", "logstash_dateformat",
		"time_key", "time_key_format", "id_key", "path", "pipeline",
	} {
		c.pass(key, key)
	}
	for _, key := range []string{"logstash_format", "current_time_index", "time_key_nanos", "replace_dots", "generate_id"} {
		c.passFlag(key, key)
	}
	if s.name() == "opensearch" {
		c.set("index_accessors", true)
	}
	c.passChoice("write_operation", "write_operation", "create", "index", "update", "upsert")
	if kind := s.passed("type", "_doc"); !s.flag("suppress_type_name", false) {
		c.set("document_type", kind)
	}
	if key := s.passed("tag_key", "flb-key"); s.flag("include_tag_key", false) {
		c.set("tag_key", key)
	}
	if s.choice("compress", "none", "off", "false", "gzip") == "gzip" {
		c.set("http_compression", true)
	}
	s.ignore("Sluice reads the whole reply", "buffer_size")
	s.ignore("sluice tap shows what is sent, and a dead letter holds the server's error", "trace_output", "trace_error")
	s.refuse("list the nodes as the shards of a sharded output", "upstream")
	return c
}

func (c component) passElasticAuthentication() {
	s := c.from
	switch {
	case s.text("cloud_auth", "") != "":
		c.pass("cloud_auth", "cloud_auth")
	case s.text("http_user", "") != "":
		c.pass("user", "http_user").set("password", s.passed("http_passwd", ""))
	case s.text("http_api_key", "") != "":
		c.pass("api_key", "http_api_key")
	}
	s.ignoreRest("it needs HTTP_User, and of Cloud_Auth, HTTP_User and HTTP_API_Key only the first counts", "http_user", "http_passwd", "http_api_key")
	if !s.flag("aws_auth", false) {
		s.ignore("AWS_Auth is off", "aws_region", "aws_service_name", "aws_profile", "aws_role_arn", "aws_external_id", "aws_sts_endpoint")
		return
	}
	s.need("aws_region")
	auth := s.component("").set("type", "aws_iam").pass("region", "aws_region").pass("service_name", "aws_service_name").pass("profile", "aws_profile")
	auth.pass("role_arn", "aws_role_arn").pass("role_external_id", "aws_external_id").passAddress("sts_endpoint", "aws_sts_endpoint")
	c.set("auth_type", graph.Value{Kind: graph.Map, Entries: auth.Options, Pos: s.place("aws_auth")})
}
