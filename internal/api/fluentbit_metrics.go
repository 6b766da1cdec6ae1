package api

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/config/settings"
	"github.com/sluice/sluice/internal/monitor"
	"github.com/sluice/sluice/plugin"
)

// pluginName returns Fluent Bit's name for a vertex. There plugins of two kinds may share one, such
// as forward.0, where a graph ends the second id in -2.
func pluginName(layout *monitor.Layout, l *monitor.VertexLayout) string {
	name := strings.TrimSuffix(l.ID, "-2")
	if name != l.ID && slices.ContainsFunc(layout.Vertices, func(other monitor.VertexLayout) bool { return other.ID == name && other.Kind != l.Kind }) {
		return name
	}
	return l.ID
}

// counts returns the counters by kind of plugin, by plugin, and by name.
func (f *fluentBit) counts() map[plugin.Kind]map[string]map[string]int64 {
	all := map[plugin.Kind]map[string]map[string]int64{plugin.KindInput: {}, plugin.KindFilter: {}, plugin.KindOutput: {}}
	for _, p := range f.Pipelines() {
		for i, l := range p.Layout.Vertices {
			v, name := &p.Sample.Vertices[i], pluginName(p.Layout, &l)
			switch l.Kind {
			case plugin.KindInput:
				all[l.Kind][name] = map[string]int64{"records": v.Out, "bytes": v.Bytes}
			case plugin.KindFilter:
				all[l.Kind][name] = map[string]int64{
					"records": v.In, "drop_records": v.Dropped, "add_records": max(v.Out+v.Dropped-v.In, 0), "bytes": v.Bytes, "drop_bytes": v.DroppedBytes,
				}
			case plugin.KindOutput:
				o := &p.Sample.Outputs[l.Slot]
				all[l.Kind][name] = map[string]int64{
					"proc_records": v.Out, "proc_bytes": v.Bytes, "retries": o.Failures, "retried_records": v.Retried,
					"errors": o.Dead, "retries_failed": o.Dead, "dropped_records": o.Dead,
				}
			}
		}
	}
	return all
}

// buffer is the queue of an input, told as Fluent Bit's chunks of 2 MB.
type buffer struct {
	input         string
	memory, limit int64
	// up counts the chunks in memory, and down those on disk.
	up, down int64
	full     bool
}

func (f *fluentBit) buffers() (all []buffer) {
	const chunk = 2_048_000
	for _, p := range f.Pipelines() {
		for i, l := range p.Layout.Queues {
			q := &p.Sample.Queues[i]
			b := buffer{full: q.IsFull}
			chunks := min(q.Backlog, q.Bytes/chunk+1)
			if l.Durable {
				b.down = chunks
			} else {
				b.up, b.memory, b.limit = chunks, q.Bytes, q.MaxBytes
			}
			for _, input := range l.Inputs {
				b.input = p.Layout.Vertices[input].ID
				all = append(all, b)
			}
		}
	}
	return all
}

func chunkTotals(buffers []buffer) map[string]int64 {
	var up, down int64
	for _, b := range buffers {
		up, down = up+b.up, down+b.down
	}
	return map[string]int64{"total_chunks": up + down, "mem_chunks": up, "fs_chunks": down, "fs_chunks_up": 0, "fs_chunks_down": down}
}

func (f *fluentBit) storage() any {
	buffers, inputs := f.buffers(), object{}
	for _, b := range buffers {
		inputs[b.input] = object{
			"status": object{"overlimit": b.full, "mem_size": shortSize(b.memory), "mem_limit": shortSize(b.limit)},
			"chunks": object{"total": b.up + b.down, "up": b.up, "down": b.down, "busy": b.up, "busy_size": shortSize(b.memory)},
		}
	}
	return object{"storage_layer": object{"chunks": chunkTotals(buffers)}, "input_chunks": inputs}
}

// shortSize writes bytes as Fluent Bit does, such as 12b or 4.8M.
func shortSize(bytes int64) string {
	if bytes < 1024 {
		return fmt.Sprint(bytes, "b")
	}
	size, units := float64(bytes)/1024, "KMGTPE"
	for size >= 1024 {
		size, units = size/1024, units[1:]
	}
	return fmt.Sprintf("%.1f%c", size, units[0])
}

// prometheus returns the handler of the metrics. always is labels for each, names and values in turn.
func (f *fluentBit) prometheus(always ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		e, host := newExposition(), settings.Hostname()
		add := func(name string, value int64, labels ...string) {
			e.add("fluentbit_"+name, "As in Fluent Bit.", float64(value), slices.Concat(always, labels)...)
		}
		add("uptime", int64(time.Since(f.started).Seconds()), "hostname", host)
		add("hot_reloaded_times", f.reloads(), "hostname", host)
		add("process_start_time_seconds", f.started.Unix(), "hostname", host)
		add("build_info", 1, "hostname", host, "version", f.Version, "edition", "Sluice")
		all := f.counts()
		for _, kind := range slices.Sorted(maps.Keys(all)) {
			for _, id := range slices.Sorted(maps.Keys(all[kind])) {
				for _, name := range slices.Sorted(maps.Keys(all[kind][id])) {
					add(string(kind)+"_"+name+"_total", all[kind][id][name], "name", id)
				}
			}
		}
		buffers := f.buffers()
		totals := chunkTotals(buffers)
		for _, name := range slices.Sorted(maps.Keys(totals)) {
			add("storage_"+strings.TrimPrefix(name, "total_"), totals[name])
		}
		for _, b := range buffers {
			var full int64
			if b.full {
				full = 1
			}
			add("input_ingestion_paused", full, "name", b.input)
			add("input_storage_overlimit", full, "name", b.input)
			add("input_storage_memory_bytes", b.memory, "name", b.input)
			add("input_storage_chunks", b.up+b.down, "name", b.input)
			add("input_storage_chunks_up", b.up, "name", b.input)
			add("input_storage_chunks_down", b.down, "name", b.input)
			add("input_storage_chunks_busy", b.up, "name", b.input)
			add("input_storage_chunks_busy_bytes", b.memory, "name", b.input)
		}
		e.write(w)
	}
}
