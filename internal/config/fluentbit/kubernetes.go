package fluentbit

import (
	"net"
	"path"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/internal/text/parser"
)

// dockerName fits the name that Docker gives a pod's container: k8s_CONTAINER[.HASH]_POD_NAMESPACE_UID_RESTARTS.
const dockerName = `^[^_]+_(?<container_name>[^._]+)(?:\.(?<container_hash>[^_]+))?_(?<pod_name>[^_]+)_(?<namespace_name>[^_]+)(?:_[^_]+){2}$`

func kubernetes(s *section) component {
	s.ignore("Sluice reads an answer of any size up to limits.decompressed_bytes", "buffer_size")
	s.ignore("Sluice starts without waiting for the API", "dns_retries", "dns_wait_time", "kube_namespace_file")
	s.ignore("Sluice always tells containers apart by their ids", "cache_use_docker_id")
	s.refuse("Sluice does not add the entities of the CloudWatch agent; remove the option", "aws_use_pod_association", "use_pod_association")
	s.ignore("it counts only with aws_use_pod_association", "aws_pod_*", "set_platform")

	// Without a node there is no watch, so the rights that Fluent Bit needs are enough.
	c := s.component("filter-kubernetes").set("format", "fluent_bit").set("node_name", "").set("tag_on_failure", []graph.Value{})
	c.passPodSource().passKubernetesAPI()
	c.set("owner", s.flag("owner_references", false)).set("refresh_interval", s.passed("kube_meta_cache_ttl", "0"))
	c.pass("namespace_refresh_interval", "kube_meta_namespace_cache_ttl")
	for _, key := range []string{"labels", "annotations", "namespace_labels", "namespace_annotations", "merge_log", "merge_log_trim", "keep_log"} {
		c.passFlag(key, key)
	}
	dummy, namespaceOnly, fromTag := s.flag("dummy_meta", false), s.flag("namespace_metadata_only", false), s.flag("use_tag_for_meta", false)
	switch {
	case dummy:
		c.set("pod", "dummy")
	case namespaceOnly:
		c.set("pod", "none")
	case fromTag:
		c.set("pod", "source")
	}

	c.pass("merge_log_key", "merge_log_key").passFlag("exclude_annotation", "k8s-logging.exclude")
	if name, written := s.one("merge_parser"); written {
		c.set("merge_parser", s.parser(name))
	}
	if s.flag("k8s-logging.parser", false) {
		var definitions []graph.Value
		for _, p := range s.parsers {
			definitions = append(definitions, p.definition())
		}
		c.set("parser_annotation", true).set("parsers", definitions)
	}
	return c
}

// passPodSource says where a record names its pod.
func (c component) passPodSource() component {
	s := c.from
	journal := s.flag("use_journal", false)
	prefix := s.passed("kube_tag_prefix", "kube.var.log.containers.")
	if journal {
		c.set("source", "CONTAINER_NAME")
	} else {
		c.set("source", record.TagField).set("source_prefix", prefix)
	}
	name, written := s.one("regex_parser")
	if !written {
		if journal {
			c.set("pattern", dockerName)
		}
		return c
	}
	definition := s.parser(name)
	if regex := graph.Find(definition.Entries, "regex"); regex != nil {
		return c.set("pattern", regex.Value)
	}
	if regex, found := parser.ReadyMade()[definition.Text].Object().Get("regex"); found {
		return c.set("pattern", regex.Text())
	}
	s.invalid("regex_parser", "a parser of the format regex")
	return c
}

func (c component) passKubernetesAPI() component {
	s := c.from
	s.ignore("Sluice logs why a handshake fails", "tls.debug")
	c.set("url", s.passed("kube_url", "https://kubernetes.default.svc")).pass("preload_dir", "kube_meta_preload_cache_dir").
		pass("token_file", "kube_token_file").pass("token_command", "kube_token_command").pass("token_ttl", "kube_token_ttl").
		pass("ssl_server_name", "tls.vhost")
	kubelet := "https://" + net.JoinHostPort(s.text("kubelet_host", "127.0.0.1"), s.text("kubelet_port", "10250"))
	if s.flag("use_kubelet", false) {
		c.set("kubelet_url", kubelet)
	}

	var authorities []graph.Value
	if _, written := s.one("kube_ca_file"); written {
		authorities = append(authorities, s.passed("kube_ca_file", ""))
	}
	if folder := s.passed("kube_ca_path", ""); folder.Text != "" {
		folder.Text = path.Join(folder.Text, "*.[0-9]") // the names by which OpenSSL finds them
		authorities = append(authorities, folder)
	}
	if authorities != nil {
		c.set("cluster_ca", authorities)
	}
	verifyHost := s.flag("tls.verify_hostname", false)
	if !s.flag("tls.verify", true) {
		return c.set("ssl_verification_mode", "none")
	}
	if !verifyHost {
		c.set("ssl_verification_mode", "certificate")
	}
	return c
}
