package file

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
)

const (
	containers = beginning + `,"container":true,"stack_trace_timeout":30`
	allTraces  = `,"stack_traces":["java","python","go","ruby"]`
	podLog     = "pods/shop_till_1/till/0.log"
)

// cri writes entries such as "oP half": the stream's third letter, the flag and the text.
func cri(entries ...string) string {
	var text strings.Builder
	for _, e := range entries {
		fmt.Fprintf(&text, "2024-03-05T10:00:01.123456789Z %s %s\n", map[byte]string{'o': "stdout", 'e': "stderr"}[e[0]], e[1:])
	}
	return text.String()
}

// newNode lays out a container's log as the kubelet does.
func newNode(t *testing.T, options, text string) *rig {
	r := newRig(t, "containers/*.log", containers+options)
	r.set(podLog, text)
	r.must(os.MkdirAll(r.path("containers"), 0o755))
	r.must(os.Symlink(r.path(podLog), r.path("containers/till.log")))
	r.start()
	return r
}

// rotate does as the kubelet: it packs the earlier rotations, and then renames the file.
func (r *rig) rotate(n int, text string) {
	name := func(n int) string { return fmt.Sprintf("%s.20240305-10%04d", podLog, n) }
	if n > 1 {
		r.set(name(n-1)+".gz", zipped(r.content(name(n-1))))
		r.date(name(n-1)+".gz", time.Second)
		r.must(os.Remove(r.path(name(n - 1))))
	}
	r.rename(podLog, name(n))
	r.set(podLog, text)
}

func TestContainerFields(t *testing.T) {
	r := newNode(t, "", cri("eF one", "oP caf\xc3", "oF \xa9", "oF")+
		`{"log":"do","stream":"stdout","time":"2024-03-05T12:00:02+02:00"}`+"\n"+
		`{"log":"cker\r\n","stream":"stdout","time":"2024-03-05T10:00:03Z"}`+"\n"+`{"log":1}`+"\n")
	var got []string
	for _, e := range r.look() {
		when, _ := e.Timestamp()
		stream, _ := e.Text(event.PathOf("stream"))
		if e.HasTag(tagContainer) {
			when, stream = time.Time{}, "failed"
		}
		got = append(got, when.UTC().Format("15:04:05.999999999 ")+stream+" "+texts([]*event.Event{e}))
	}
	want := []string{"10:00:01.123456789 stderr one", "10:00:01.123456789 stdout café", "10:00:01.123456789 stdout ", "10:00:02 stdout docker", `00:00:00 failed {"log":1}`}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestStackTraces(t *testing.T) {
	for _, trace := range []string{
		"Exception in thread \"main\" java.lang.NullPointerException\n\tat a.B.c(B.java:1)\nCaused by: java.io.IOException: no\n\tat d.E.f(E.java:2)\n\t... 2 more",
		"Traceback (most recent call last):\n  File \"a.py\", line 1, in <module>\n    1/0\n    ~^~\nZeroDivisionError: division by zero\n\n" +
			"During handling of the above exception, another exception occurred:\n\nTraceback (most recent call last):\n  File \"<stdin>\", line 2\nKeyboardInterrupt",
		"panic: boom [recovered]\n\tpanic: again\n[signal SIGSEGV]\n\ngoroutine 1 [running]:\nmain.(*T).f(0x1, {0x2, 0x3})\n\t/a/b.go:4 +0x1d\n\ngoroutine 2 [select]:\ncreated by main.main in goroutine 1\n\t/a/b.go:9",
		"2024/03/05 10:00:00 http: panic serving 192.0.2.1:1: boom\ngoroutine 5 [running]:\npanic({0x1, 0x2})\n\t/a/b.go:4",
		"app.rb:2:in 'Object#f': KeyError: no (RuntimeError)\n\tfrom app.rb:5:in '<main>'",
	} {
		plain := newRig(t, "app.log", beginning+allTraces)
		plain.set("app.log", "before\n"+trace+"\nafter it\n  indented\n")
		plain.start()
		plain.want("before|" + trace + "|after it|  indented")

		var entries, want []string
		for line := range strings.SplitSeq(trace, "\n") {
			entries, want = append(entries, "eF "+line, "oF tick"), append(want, "tick")
		}
		newNode(t, allTraces, cri(entries...)+cri("eF after it")).want(strings.Join(append(want, trace, "after it"), "|"))
	}
}

func TestEachStreamHasItsOwnPatience(t *testing.T) {
	r := newNode(t, allTraces+`,"partial_timeout":3600`, cri("eF IOError: no", "oP half"))
	r.want("")
	r.skew = time.Minute
	r.add(podLog, cri("oP  and"))
	r.want("IOError: no")
	r.leave()
	r.want("")
	r.skew = 2 * time.Hour
	if events := r.look(); texts(events) != "half and" || !events[0].HasTag("_linepiece") {
		t.Errorf("got %q", texts(events))
	}
}

func TestARestartInsideInterleavedLines(t *testing.T) {
	r := newNode(t, "", cri("oF first", "oP a", "eP b", "oF c"))
	r.want("first|ac")
	r.leave()
	r.stop()
	r.add(podLog, cri("eF d"))
	r.start()
	r.want("ac|bd")
	r.stop()
	r.start()
	r.want("")
}

func TestKubeletRotation(t *testing.T) {
	for _, down := range []bool{false, true} {
		r := newNode(t, "", cri("oF 0"))
		r.want("0")
		r.rotate(1, cri("oF 1", "oP 2"))
		r.want("1")
		if down {
			r.stop()
		}
		r.rotate(2, cri("oF a", "oF 3", "eP 4"))
		if !down {
			r.want("2a|3")
		}
		r.rotate(3, cri("eP b"))
		r.rotate(4, cri("eF c", "oF 5"))
		if down {
			r.start()
			r.want("2a|3|4bc|5")
		} else {
			r.want("4bc|5")
		}
		r.stop()
		r.start()
		r.want("")
	}
}

// Whenever the process dies, and whatever was acknowledged by then, every line comes out whole.
func TestCrashesNeitherLoseNorSplit(t *testing.T) {
	for seed := range uint64(8) {
		random := rand.New(rand.NewPCG(seed, 1))
		r := newNode(t, "", cri("oF <>"))
		missing, open, rotations := map[string]bool{"<>": true}, map[string]string{}, 0
		write := func(stream string, step int, last bool) {
			piece, flag := fmt.Sprint(step, " "), "P "
			if open[stream] == "" {
				piece = "<" + piece
			}
			if last {
				piece, flag = piece+">", "F "
			}
			r.add(podLog, cri(stream+flag+piece))
			if open[stream] += piece; last {
				missing[open[stream]], open[stream] = true, ""
			}
		}
		read := func(acknowledge bool) {
			for _, e := range r.look() {
				text := texts([]*event.Event{e})
				if _, written := missing[text]; !written {
					t.Fatalf("seed %d: %q was never written as a line", seed, text)
				}
				if acknowledge {
					missing[text] = false
					eventops.Release([]*event.Event{e}, nil)
				}
			}
		}
		for step := range 60 {
			write([]string{"o", "e"}[random.IntN(2)], step, random.IntN(2) == 0)
			switch random.IntN(12) {
			case 0:
				rotations++
				r.rotate(rotations, "")
				write("o", step, false)
				r.date(podLog, 0)
			case 1:
				read(false)
				r.stop()
				r.start()
			case 2, 3, 4, 5:
				read(true)
			}
		}
		write("o", 60, true)
		write("e", 61, true)
		for range searchLooks + 2 {
			read(true)
		}
		for text, lost := range missing {
			if lost {
				t.Errorf("seed %d: lost %q", seed, text)
			}
		}
	}
}
