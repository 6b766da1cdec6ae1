package fluentbit

import (
	"time"

	"github.com/sluice/sluice/internal/graph"
)

// hostInput translates the cpu, mem, disk and netif inputs.
func hostInput(s *section) component {
	in := s.component("input-host_stats").set("measure", s.name()).set("tag", s.passed("tag", s.instance))
	switch s.name() {
	case "disk":
		in.pass("device", "dev_name")
	case "netif":
		in.pass("device", "interface").passFlag("verbose", "verbose")
		s.flag("test_at_init", true) // a missing interface is always reported
	default:
		s.refuse("only the whole machine is measured", "pid")
	}
	return in.set("interval", s.interval(time.Second).Seconds())
}

func awsFilter(s *section) component {
	var keys []graph.Value
	for _, key := range []string{"az", "ec2_instance_id", "ec2_instance_type", "private_ip", "vpc_id", "ami_id", "account_id", "hostname"} {
		if s.flag(key, key == "az" || key == "ec2_instance_id") {
			keys = append(keys, textAt(s.at, key))
		}
	}
	s.choice("imds_version", "v2", "v1") // v1 is used where the service lacks v2
	s.refuse("the cloudwatch_logs output sends no entities", "enable_entity")
	c := s.component("filter-ec2").set("keys", keys).passFlag("instance_tags", "tags_enabled").pass("retry_interval", "retry_interval_s")
	return c.setList("tags_include", s.expandedList("tags_include")).setList("tags_exclude", s.expandedList("tags_exclude"))
}
