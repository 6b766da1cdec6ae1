package grok

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

const (
	accessShape = `<ip> - - [<dd>/May/2021:<time> +0000] "<GET|GET|POST> /<word>/<word>/<word>.png HTTP/1.1" <200|200|304|404> <n> ` +
		`"<-|http://shop.example.com/kitchen/kettles/>" "Mozilla/5.0 (<X11|Macintosh; Intel Mac OS X 10_15_7>) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/90.0.<n>.93"`
	syslogShape = `Mar <dd> <time> <word>-<dd> <sshd|cron|kernel>[<n>]: Accepted publickey for <word> from <ip> port <n> ssh2`
	batchSize   = 500
)

// workloads pair patterns with the shape of their lines, which vary so that branches cannot be learnt.
var workloads = []struct {
	name, shape string
	patterns    []string
}{
	{"access", accessShape, []string{"%{COMBINEDAPACHELOG}"}},
	{"syslog", syslogShape, []string{"%{SYSLOGBASE} %{GREEDYDATA:text}"}},
	{"application", `2024-03-<dd>T<time>.<n>Z <INFO|WARN|ERROR> [<word>-<dd>] com.example.<word> - request <n> took <n> ms`,
		[]string{`^%{TIMESTAMP_ISO8601:time} %{LOGLEVEL:level} \[%{DATA:thread}\] %{JAVACLASS:class} - %{GREEDYDATA:text}`}},
	{"cisco", `Deny <tcp|udp> src outside:<ip>/<n> dst inside:<ip>/<n> by access-group "<word>" [0x0, 0x0]`, []string{"%{CISCOFW106023}"}},
	{"netfilter", `IN=eth0 OUT=eth1 SRC=<ip> DST=<ip> LEN=<dd> TOS=0x00 PREC=0x00 TTL=<dd> ID=<n> DF PROTO=TCP SPT=<n> DPT=<22|443> WINDOW=<n> RES=0x00 SYN`,
		[]string{`IN=%{DATA:in} OUT=%{DATA:out} SRC=%{IP:src} DST=%{IP:dst} LEN=%{INT:len:int} .*?PROTO=%{WORD:proto} SPT=%{INT:sport} DPT=%{INT:dport}`}},
	{"haproxy", `Feb <dd> <time> edge haproxy[<n>]: <ip>:<n> [03/Feb/2022:<time>.789] web app/<word> 1/0/<dd>/<dd>/<n> 200 <n> - - ---- 1/1/0/0/0 0/0 ` +
		`"GET /<word>/<word>?q=<n> HTTP/1.1"`, []string{"%{HAPROXYHTTP}"}},
	{"list", accessShape, []string{"%{SYSLOGLINE}", "%{SYSLOG5424LINE}", "%{HTTPD_ERRORLOG}", "%{HAPROXYHTTP}", "%{ELB_ACCESS_LOG}",
		"%{TIMESTAMP_ISO8601:time} %{LOGLEVEL:level} %{GREEDYDATA:text}", "%{COMBINEDAPACHELOG} %{NUMBER:seconds}$", "%{COMBINEDAPACHELOG}"}},
}

// linesLike fills in each <...> of a shape at random.
func linesLike(shape string, count int) []string {
	r, blank := rand.New(rand.NewPCG(1, 2)), regexp.MustCompile(`<.*?>`)
	lines := make([]string, count)
	for i := range lines {
		lines[i] = blank.ReplaceAllStringFunc(shape, func(kind string) string {
			switch kind {
			case "<ip>":
				return fmt.Sprintf("%d.%d.%d.%d", r.IntN(224), r.IntN(256), r.IntN(256), r.IntN(256))
			case "<time>":
				return fmt.Sprintf("10:%02d:%02d", r.IntN(60), r.IntN(60))
			case "<dd>":
				return fmt.Sprint(10 + r.IntN(18))
			case "<n>":
				return fmt.Sprint(1 + r.IntN(1<<(8+r.IntN(9))))
			case "<word>":
				kind = "<web|shop|images|kettles|checkout|presentations>"
			}
			choices := strings.Split(kind[1:len(kind)-1], "|")
			return choices[r.IntN(len(choices))]
		})
	}
	return lines
}

// batches returns a function that makes and parses the next batch of lines, and times the parsing.
func batches(t testing.TB, patterns, lines []string, ecs string) func() time.Duration {
	list, _ := json.Marshal(patterns)
	in := plugintest.Start(t, plugintest.NewLoader(t, Spec()), fmt.Sprintf(`{"match":{"message":%s},"ecs_compatibility":%q}`, list, ecs))
	f, message := in.Plugin.(plugin.Forker).Fork(), event.MustPath("message")
	b, events, next := load.NewRunner(new(event.Arena), false, 0), make([]*event.Event, batchSize), 0
	return func() time.Duration {
		b.Memory().Reset()
		for i := range events {
			events[i] = event.New(b.Memory(), event.Unix(0, 0))
			_ = events[i].Set(message, event.String(lines[next%len(lines)]))
			next++
		}
		start := time.Now()
		if _, tally := b.Run(t.Context(), f, nil, events); tally.Matched != batchSize {
			t.Fatalf("%+v", tally)
		}
		return time.Since(start)
	}
}

func TestAllocatesOnlySlabs(t *testing.T) {
	for _, ecs := range []string{"disabled", "v8"} {
		run := batches(t, workloads[0].patterns, linesLike(accessShape, batchSize), ecs)
		run()
		run()
		if n := testing.AllocsPerRun(3, func() { run() }); n > batchSize/5 {
			t.Errorf("ecs_compatibility %s: %v allocations for %d events", ecs, n, batchSize)
		}
	}
}

// BenchmarkLines reports the batch at the tenth percentile, which other work on the machine hardly moves.
func BenchmarkLines(b *testing.B) {
	for _, w := range workloads {
		for _, ecs := range []string{"disabled", "v8"} {
			b.Run(w.name+"/"+ecs, func(b *testing.B) {
				run := batches(b, w.patterns, linesLike(w.shape, 20*batchSize), ecs)
				var times []time.Duration
				for b.Loop() {
					times = append(times, run())
				}
				slices.Sort(times)
				b.ReportMetric(float64(times[len(times)/10])/batchSize, "ns/event")
			})
		}
	}
}
