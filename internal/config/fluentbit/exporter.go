package fluentbit

import (
	"net"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/plugin"
)

// passExporter turns a fluentbit_metrics input and a prometheus_exporter output into settings, and
// takes them out of the document. Either of them alone stays, and is refused by name.
func (c component) passExporter() {
	d := c.from.document
	in := slices.IndexFunc(d.inputs, func(s *section) bool { return s.name() == "fluentbit_metrics" })
	out := slices.IndexFunc(d.outputs, func(s *section) bool { return s.name() == "prometheus_exporter" })
	if in < 0 || out < 0 {
		return
	}
	input, output := d.inputs[in], d.outputs[out]
	d.inputs, d.outputs = slices.Delete(d.inputs, in, in+1), slices.Delete(d.outputs, out, out+1)

	tag := input.text("tag", input.instance)
	for _, other := range d.outputs {
		if m := matchOf(other); !m.isZero() && m.mayTake(tag, true) {
			d.problems.Warnf(plugin.CodeIgnored, m.at, "this output does not get the metrics of %s", tag).Hintf("only prometheus_exporter does")
		}
	}
	c.set("api.fluent_bit.exporter.address", net.JoinHostPort(strings.Trim(output.text("host", "0.0.0.0"), "[]"), output.text("port", "2021")))
	var labels []graph.Value
	for _, label := range output.namedValues("add_label") {
		labels = append(labels, textAt(label.Pos, label.Key+"="+label.Value.Text))
	}
	c.setList("api.fluent_bit.exporter.labels", labels)

	input.ignore("the metrics are read when they are asked for", "scrape_interval", "scrape_on_start")
	output.ignore("the metrics are read when they are asked for", "add_timestamp", "workers", "retry_limit")
	output.entries("match", "match_regex")
	for _, s := range []*section{input, output} {
		s.entries("alias")
		s.finish("the " + s.name() + " " + s.kind)
	}
}
