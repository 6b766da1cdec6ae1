package supervisor

import (
	"os"
	"time"

	"github.com/sluice/sluice/internal/monitor"
)

// setUp is a process with something wrong, and the diagnosis that it must get.
type setUp struct {
	name string
	// configs are the pipelines a, b, c and so on. ask is the one whose diagnosis is read, by default a.
	configs  []string
	settings []string
	ask      string
	// cores is 4 by default. The diagnosis must hold at each second from one time until another, by
	// default from 15 s to 20 s. The window is 12 s unless the settings have one.
	cores       float64
	from, until time.Duration

	cause monitor.Kind
	// at is "pipeline vertex" or "pipeline vertex shard".
	at   string
	node monitor.Status
	// advice holds phrases that the advice has, or lacks if they start with !.
	advice []string
	// cure is what the advice asks for: settings, and pairs of old and new text for the configs.
	cure, edit []string
}

const (
	green, yellow, red = monitor.Green, monitor.Yellow, monitor.Red

	flood    = `input { source { id => in } } `
	trickle  = `input { source { id => in rate => 20 size => 4 } } `
	sender   = `input { source { id => in await => true rate => 200 size => 10 } } `
	quick    = ` output { dest { id => out } }`
	slowWork = ` filter { work { id => slow wait => "5ms" } } `

	twoWorkers = "pipeline.workers=2"
	oneMinute  = "queue.health.window=60s"
	noWorkers  = "!pipeline.workers"
)

func from(address string) string { return `input { pipeline { address => ` + address + ` } } ` }

func to(addresses string) string {
	return ` output { pipeline { id => link send_to => [` + addresses + `] } }`
}

func dests(options string) string { return ` output { dest { id => out ` + options + ` } }` }

// shards returns a sharded output over x, y and z, each with the given options.
func shards(options, x, y, z string) string {
	return ` output { sharded { id => out ` + options + ` shards => { "x" => dest { ` + x + ` } "y" => dest { ` + y + ` } "z" => dest { ` + z + ` } } } }`
}

const byKey = `strategy => hash key => "%{key}"`

func one(config string) []string { return []string{config} }

var setUps = []setUp{
	// Nothing is wrong.
	{name: "a trickle", configs: one(trickle + quick), cause: monitor.Idle, at: "a out", node: green, advice: []string{"inputs are the limit"}},
	{name: "a trickle to a distant output", configs: one(trickle + dests(`latency => "150ms"`)), cause: monitor.Idle, at: "a out", node: green},
	{name: "a sender with a quick output", configs: one(sender + dests(`latency => "1ms"`)), cause: monitor.Idle, at: "a out", node: green},

	// Filters.
	{
		name: "a filter that waits", configs: one(flood + slowWork + quick), settings: []string{twoWorkers},
		cause: monitor.SlowFilter, at: "a slow", node: yellow, advice: []string{"Raise pipeline.workers (now 2)", "!batch"}, cure: []string{"pipeline.workers=8"},
	},
	{
		name: "a filter that waits, with order demanded", configs: one(flood + slowWork + quick), settings: []string{"pipeline.ordered=true"},
		cause: monitor.SlowFilter, at: "a slow", node: yellow, advice: []string{"set pipeline.ordered to false and raise pipeline.workers"},
		cure: []string{"pipeline.ordered=false", "pipeline.workers=8"},
	},
	{
		name: "a look-up with a small pool", configs: one(flood + `filter { lookup { id => geo } }` + quick), settings: []string{twoWorkers},
		cause: monitor.SlowFilter, at: "a geo", node: yellow, advice: []string{"pipeline.workers (now 2) together with its pool_max"},
		cure: []string{"pipeline.workers=4"}, edit: []string{"id => geo", "id => geo pool_max => 32"},
	},
	{
		name: "a look-up that times out", configs: one(flood + `filter { work { id => geo wait => "5ms" fail => true } }` + quick), settings: []string{twoWorkers},
		cause: monitor.FailingFilter, at: "a geo", node: yellow, advice: []string{"fails on 100%", noWorkers},
	},
	{
		name: "a look-up that fails at once", configs: one(trickle + `filter { work { id => geo fail => true } }` + quick),
		cause: monitor.FailingFilter, at: "a geo", node: green, advice: []string{"fails on 100%", "!upstream"},
	},
	{
		name: "a costly filter with cores to spare", configs: one(flood + `filter { work { id => parse cpu => "2ms" } }` + quick), settings: []string{twoWorkers}, cores: 8,
		cause: monitor.CPUBound, at: "a parse", node: yellow, advice: []string{"Raise pipeline.workers (now 2) up to"}, cure: []string{"pipeline.workers=8"},
	},
	{
		name: "a costly filter on all cores", configs: one(flood + `filter { work { id => cheap cpu => "100us" } work { id => parse cpu => "4ms" } }` + quick),
		settings: []string{"pipeline.workers=4"}, cause: monitor.CPUBound, at: "a parse", node: yellow, advice: []string{"add cores", noWorkers},
	},
	{
		name: "a CPU quota", configs: one(flood + `filter { work { id => parse cpu => "1ms" } }` + quick), settings: []string{twoWorkers}, cores: 0.5,
		cause: monitor.CPUBound, at: "a parse", node: yellow, advice: []string{"raise the CPU limit", noWorkers},
	},
	{
		name: "a filter that needs order", configs: one(flood + `filter { work { id => tasks cpu => "2ms" order => true } }` + quick),
		cause: monitor.CPUBound, at: "a tasks", node: yellow, advice: []string{"needs its events in order", noWorkers},
	},
	{
		name: "a slow filter beside one that needs order", configs: one(flood + slowWork + `filter { work { id => tasks order => true } }` + quick),
		cause: monitor.SlowFilter, at: "a slow", node: yellow, advice: []string{"tasks needs its events in order", noWorkers},
	},
	{
		name: "a filter that shares state", configs: one(flood + `filter { work { id => count cpu => "2ms" shared => true } }` + quick), settings: []string{twoWorkers},
		cause: monitor.SerialFilter, at: "a count", node: yellow, advice: []string{"one event at a time", noWorkers},
	},
	{
		name: "one sender waits for a slow filter", configs: one(sender + `filter { work { id => slow wait => "50ms" } }` + quick), settings: []string{twoWorkers},
		cause: monitor.SlowFilter, at: "a slow", node: green, advice: []string{"Senders wait", noWorkers, "!upstream"},
	},

	// Outputs.
	{
		name: "a slow output with a small batch size", configs: one(flood + dests(`latency => "200ms"`)), settings: []string{twoWorkers, "pipeline.batch.size=20"},
		cause: monitor.SlowOutput, at: "a out", node: yellow, advice: []string{"answers in 200ms", "pipeline.batch.size"}, cure: []string{"pipeline.batch.size=500"},
	},
	{
		name: "a slow output with few workers", configs: one(`input { source { rate => 1500 bytes => 16000 } }` + dests(`latency => "2s"`)), settings: []string{twoWorkers},
		from: 30 * time.Second, until: 35 * time.Second,
		cause: monitor.SlowOutput, at: "a out", node: yellow, advice: []string{"Remove or raise pipeline.workers", "!batch.size"}, cure: []string{"pipeline.workers=32"},
	},
	{
		name: "a slow output that keeps order", configs: one(`input { source { rate => 1000 bytes => 16000 } }` + dests(`latency => "2s"`)), settings: []string{"pipeline.ordered=true"},
		from: 30 * time.Second, until: 35 * time.Second,
		cause: monitor.SlowOutput, at: "a out", node: yellow, advice: []string{"set pipeline.ordered to false", noWorkers}, cure: []string{"pipeline.ordered=false"},
	},
	{
		name: "a slow output that tuning has cured", configs: one(flood + dests(`latency => "200ms"`)), from: 30 * time.Second, until: 40 * time.Second,
		cause: monitor.Idle, at: "a out", node: green,
	},
	{
		name: "a destination at its capacity", configs: one(flood + dests(`capacity => 500`)), until: 60 * time.Second,
		cause: monitor.SlowOutput, at: "a out", node: yellow, advice: []string{noWorkers, "!batch.size"},
	},
	{
		name: "shards at their capacity", configs: one(flood + shards("", "capacity => 300", "capacity => 300", "capacity => 300")), until: 60 * time.Second,
		cause: monitor.SlowOutput, at: "a out", node: yellow, advice: []string{noWorkers, "!batch.size"},
	},
	{
		name: "one shard ejected and two at their capacity", configs: one(flood + shards("", "capacity => 300", "capacity => 300", "fault => down")), until: 60 * time.Second,
		cause: monitor.EjectedShard, at: "a out out/z", node: yellow, advice: []string{"!Until then"},
	},
	{
		name: "hash with one shard at its capacity", configs: one(flood + shards(byKey, "", "capacity => 100", "")), until: 60 * time.Second,
		cause: monitor.SlowShard, at: "a out out/y", node: yellow, advice: []string{noWorkers},
	},
	{
		name: "a slow disk under a file", configs: one(flood + dests(`local => true capacity => 500`)), settings: []string{twoWorkers},
		cause: monitor.SlowOutput, at: "a out", node: yellow, advice: []string{"disk or reader", noWorkers},
	},
	{
		name: "a destination that throttles", configs: one(flood + dests(`quota => 300`)), until: 60 * time.Second,
		cause: monitor.Throttled, at: "a out", node: yellow, advice: []string{"429", "quota", noWorkers},
	},
	{
		name: "a destination that fails now and then", configs: one(trickle + dests(`fault => flaky`)),
		cause: monitor.Flaky, at: "a out", node: green, advice: []string{"502", noWorkers},
	},
	{
		name: "a destination that hangs", configs: one(trickle + dests(`fault => hang from => "30s"`)), settings: []string{oneMinute}, from: 35 * time.Second, until: 39 * time.Second,
		cause: monitor.Silent, at: "a out", node: green, advice: []string{"no answer", noWorkers},
	},
	{
		name: "every event is rejected", configs: one(trickle + dests(`fault => reject`)),
		cause: monitor.Rejected, at: "a out", node: red, advice: []string{"every event", "400 mapping conflict", "kept as dead letters in"},
	},
	{
		name: "every event is rejected and lost", configs: one(trickle + dests(`fault => reject`)), settings: []string{"dead_letter_queue.enable=false"},
		cause: monitor.Rejected, at: "a out", node: red, advice: []string{"They are lost"},
	},
	{
		name: "half the events are rejected", configs: one(trickle + dests(`fault => reject_half`)),
		cause: monitor.Rejected, at: "a out", node: yellow, advice: []string{"50% of its events"},
	},
	{
		name: "the rejections have ended", configs: one(trickle + dests(`fault => reject until => "13s"`)), settings: []string{"dead_letter_queue.enable=false"},
		from: 16 * time.Second, cause: monitor.Idle, at: "a out", node: green,
	},
	{
		name: "the dead letters cannot be written", configs: one(trickle + dests(`fault => reject`)), settings: []string{"path.dead_letter_queue=" + os.DevNull},
		cause: monitor.DeadLettersHeld, at: "a out", node: red, advice: []string{"writable", noWorkers},
	},
	{
		name: "the dead letters are full", configs: one(`input { source { rate => 500 } }` + dests(`fault => reject_half`)), settings: []string{"dead_letter_queue.max_bytes=16kb"},
		cause: monitor.DeadLettersHeld, at: "a out", node: red, advice: []string{"dead_letter_queue.max_bytes", noWorkers}, cure: []string{"dead_letter_queue.max_bytes=1gb"},
	},
	{
		name:    "one sender waits for the slower of two outputs",
		configs: one(sender + `output { dest { id => out latency => "1s" } dest { id => near latency => "50ms" } dest { id => file local => true } }`), settings: []string{twoWorkers},
		cause: monitor.SlowOutput, at: "a out", node: green, advice: []string{"answers in 1s", "queue.type", noWorkers, "!upstream"}, cure: []string{"queue.type=persisted"},
	},
	{
		name: "the first seconds of an outage", configs: one(trickle + dests(`fault => down from => "70s"`)), settings: []string{oneMinute}, from: 72 * time.Second, until: 80 * time.Second,
		cause: monitor.FailingOutput, at: "a out", node: yellow, advice: []string{"connection refused", noWorkers},
	},
	{
		name: "a whole window of an outage", configs: one(flood + dests(`fault => down`)),
		cause: monitor.FailingOutput, at: "a out", node: red, advice: []string{"connection refused"},
	},
	{
		name: "the minute after an outage", configs: one(`input { source { rate => 200 size => 20 } }` + dests(`fault => down until => "50s"`)), settings: []string{oneMinute, twoWorkers},
		from: 53 * time.Second, until: 110 * time.Second, cause: monitor.CaughtUp, at: "a out", node: yellow, advice: []string{"has caught up", noWorkers},
	},
	{
		name: "the minute after a destination hung", configs: one(`input { source { rate => 200 size => 20 } }` + dests(`fault => hang until => "50s"`)), settings: []string{oneMinute},
		from: 75 * time.Second, until: 85 * time.Second, cause: monitor.CaughtUp, at: "a out", node: yellow, advice: []string{"has caught up"},
	},
	{
		name: "the end of a burst", configs: one(`input { source { until => "10s" } }` + slowWork + quick), settings: []string{twoWorkers},
		from: 16 * time.Second, cause: monitor.CaughtUp, at: "a slow", node: yellow, advice: []string{"has caught up", noWorkers},
	},

	// Shards.
	{
		name: "hash with one slow shard", configs: one(flood + shards(byKey, "", `latency => "2s"`, "")), settings: []string{twoWorkers, "pipeline.batch.size=125"},
		cause: monitor.SlowShard, at: "a out out/y", node: yellow, advice: []string{"answers in 2s", "least_loaded", noWorkers}, edit: []string{byKey, "strategy => least_loaded"},
	},
	{
		name: "hash with a shard that hangs", configs: one(flood + shards(byKey, "", "", `fault => hang from => "5s"`)), settings: []string{twoWorkers},
		cause: monitor.Silent, at: "a out out/z", node: yellow, advice: []string{"no answer", noWorkers},
	},
	{
		name: "hash with a hot key", configs: one(`input { source { hot => true } }` + shards(byKey, "capacity => 800", "capacity => 800", "capacity => 800")), until: 60 * time.Second,
		cause: monitor.HotKey, at: "a out out/*", node: yellow, advice: []string{"Choose a key", noWorkers}, edit: []string{"hot => true", ""},
	},
	{
		name: "hash with a shard that throttles", configs: one(flood + shards(byKey, "quota => 100", "", "")), until: 60 * time.Second,
		cause: monitor.Throttled, at: "a out out/x", node: yellow, advice: []string{"429", noWorkers},
	},
	{
		name: "one shard ejected and two at their limit", configs: one(flood + shards("", "fault => down", `latency => "200ms"`, `latency => "200ms"`)),
		settings: []string{twoWorkers, "pipeline.batch.size=20"},
		cause:    monitor.EjectedShard, at: "a out out/x", node: yellow, advice: []string{"connection refused", "Until then", "pipeline.batch.size"}, cure: []string{"pipeline.batch.size=500"},
	},
	{
		name: "one shard ejected under a trickle", configs: one(trickle + shards("", "", "fault => down", "")),
		cause: monitor.EjectedShard, at: "a out out/y", node: yellow, advice: []string{"!Until then"},
	},
	{
		name: "one shard rejects its events", configs: one(trickle + shards("", "", "", "fault => reject")),
		cause: monitor.Rejected, at: "a out out/z", node: yellow, advice: []string{"400 mapping conflict"},
	},

	// Queues and memory.
	{
		name: "a full disk queue", configs: one(flood + dests(`fault => down`)), settings: []string{"queue.type=persisted", "queue.max_events=500"},
		cause: monitor.FailingOutput, at: "a out", node: red, advice: []string{"The disk queue is full", "connection refused", "!max_"},
	},
	{
		name: "a slow filter behind a second queue",
		configs: one("graph:\n  in: {component: input-source, to: next}\n  next: {component: queue-memory, to: cheap}\n  cheap: {component: filter-work, to: last}\n" +
			"  last: {component: queue-memory, options: {workers: 2}, to: slow}\n  slow: {component: filter-work, options: {wait: 5ms}, to: out}\n  out: {component: output-dest}\n"),
		cause: monitor.SlowFilter, at: "a slow", node: yellow, advice: []string{"the option workers of last", noWorkers}, edit: []string{"workers: 2", "workers: 8"},
	},
	{
		name: "a spent memory budget", configs: one(`input { source { bytes => 20000 } }` + dests(`latency => "500ms"`)), settings: []string{"limits.memory=16mb"},
		cause: monitor.MemorySpent, at: "a *", node: yellow, advice: []string{"limits.memory (now 16mb)", noWorkers}, cure: []string{"limits.memory=512mb"},
	},
	{
		name:    "memory that a stuck pipeline holds",
		configs: []string{flood + dests(`latency => "200ms"`), `input { source { bytes => 100000 } }` + dests(`fault => down`)}, settings: []string{"limits.memory=16mb"},
		cause: monitor.MemorySpent, at: "b out", node: red, advice: []string{"wait for memory", "pipeline b", "connection refused"},
	},

	// Several pipelines.
	{
		name: "a slow filter in the last of three pipelines", configs: []string{flood + to("b"), from("b") + to("c"), from("c") + slowWork + quick}, settings: []string{twoWorkers},
		cause: monitor.SlowFilter, at: "c slow", node: yellow, advice: []string{"in the pipeline c", "pipeline.workers", "!disk"}, cure: []string{"c:pipeline.workers=8"},
	},
	{
		name: "a slow shard two pipelines away", configs: []string{flood + to("b"), from("b") + to("c"), from("c") + shards(byKey, `latency => "2s"`, "", "")},
		settings: []string{twoWorkers, "pipeline.batch.size=125"}, cause: monitor.SlowShard, at: "c out out/x", node: yellow,
	},
	{
		name: "a fan-out with one slow receiver", configs: []string{flood + to("b, c"), from("b") + quick, from("c") + slowWork + quick}, settings: []string{twoWorkers},
		cause: monitor.SlowFilter, at: "c slow", node: yellow,
	},
	{
		name: "the quick receiver of that fan-out", configs: []string{flood + to("b, c"), from("b") + quick, from("c") + slowWork + quick}, settings: []string{twoWorkers}, ask: "b",
		cause: monitor.Upstream, at: "c slow", node: yellow, advice: []string{"what feeds them", "!more senders"},
	},
	{
		name: "a sender waits for an output in the next pipeline", configs: []string{sender + to("b"), from("b") + dests(`latency => "1s"`)}, settings: []string{twoWorkers},
		cause: monitor.SlowOutput, at: "b out", node: green, advice: []string{noWorkers}, cure: []string{"b:queue.type=persisted"},
	},
	{
		name: "an outage behind a disk queue in the next pipeline", configs: []string{trickle + to("b"), from("b") + dests(`fault => down`)}, settings: []string{"b:queue.type=persisted"},
		cause: monitor.FailingOutput, at: "b out", node: red, advice: []string{"!upstream"},
	},
	{
		name: "the minute after an outage in the next pipeline", configs: []string{`input { source { rate => 200 size => 20 } }` + to("b"), from("b") + dests(`fault => down until => "50s"`)},
		settings: []string{oneMinute, twoWorkers}, from: 55 * time.Second, until: 100 * time.Second, cause: monitor.CaughtUp, at: "b out", node: yellow, advice: []string{"has caught up"},
	},
	{
		name: "a link without a receiver", configs: one(trickle + to("nowhere")),
		cause: monitor.NoReceiver, at: "a link", node: red, advice: []string{`"nowhere"`, "send_to"},
	},
	{
		name: "a receiver that did not start", configs: []string{trickle + to("b"), from("b") + `output { mistyped {} }`},
		cause: monitor.NoReceiver, at: "a link", node: red,
	},
	{
		name: "that receiver itself", configs: []string{trickle + to("b"), from("b") + `output { mistyped {} }`}, ask: "b",
		cause: monitor.Stopped, at: "b", node: red, advice: []string{"mistyped", "!upstream"},
	},
	{
		name: "an input that loses datagrams", configs: one(`input { source { id => in rate => 20 size => 4 lossy => true } }` + quick),
		cause: monitor.OverrunInput, at: "a in", node: green, advice: []string{"datagrams", "!upstream"},
	},
	{
		name: "an input that cannot connect", configs: []string{`input { source { id => in down => true } }` + to("b"), from("b") + quick},
		cause: monitor.FailingInput, at: "a in", node: red, advice: []string{"refuses connections", "!upstream"},
	},
	{
		name: "the pipeline below that input", configs: []string{`input { source { id => in down => true } }` + to("b"), from("b") + quick}, ask: "b",
		cause: monitor.Upstream, at: "a in", node: red, advice: []string{"refuses connections"},
	},
}
