package demo

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"time"
)

// Traffic returns an endless Apache access log that swells and ebbs round the given lines a second.
func Traffic(perSecond int) io.Reader {
	return &traffic{rate: float64(perSecond), start: time.Now(), random: rand.New(rand.NewPCG(1, 2))}
}

type traffic struct {
	rate, owed float64
	start      time.Time
	random     *rand.Rand
	unread     bytes.Buffer
}

func (t *traffic) Read(p []byte) (int, error) {
	const step = 50 * time.Millisecond
	for t.unread.Len() == 0 {
		time.Sleep(step)
		age := time.Since(t.start).Seconds()
		for t.owed += t.rate * step.Seconds() * (1 + 0.3*math.Sin(age/25) + 0.08*math.Sin(age/7)); t.owed >= 1; t.owed-- {
			t.writeLine()
		}
	}
	return t.unread.Read(p)
}

func (t *traffic) pick(choices ...string) string { return choices[t.random.IntN(len(choices))] }

func (t *traffic) writeLine() {
	when, status := time.Now().Format("02/Jan/2006:15:04:05 -0700"), 200
	path := t.pick("/", "/articles/river-gates", "/articles/tide-mills", "/images/weir.png", "/search?q=locks", "/style.css")
	agent := t.pick(
		"Mozilla/5.0 (X11; Linux x86_64; rv:123.0) Gecko/20100101 Firefox/123.0",
		"Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/122.0.0.0 Safari/537.36",
		"Mozilla/5.0 (iPhone; CPU iPhone OS 17_3 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.3 Mobile/15E148 Safari/604.1",
		"curl/8.5.0")
	switch n := t.random.IntN(1000); {
	case n < 3: // a server with the wrong log format, for grok to fail on
		when = time.Now().Format(time.RFC3339)
	case n < 20:
		path, status = "/checkout", 503
	case n < 90:
		path, status = t.pick("/articles/canal", "/favicon.ico", "/old/index.php"), 404
	case n < 150:
		path, agent = "/healthz", "kube-probe/1.29"
	}
	fmt.Fprintf(&t.unread, "%s.%d - - [%s] \"GET %s HTTP/1.1\" %d %d \"https://www.example.com/\" \"%s\"\n",
		t.pick("192.0.2", "198.51.100", "203.0.113"), 1+t.random.IntN(254), when, path, status, 200+t.random.IntN(40_000), agent)
}
