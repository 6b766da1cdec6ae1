//go:build unix

package exec

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/linktest"
	"github.com/sluice/sluice/internal/plugins/codec/json"
	"github.com/sluice/sluice/internal/plugins/codec/line"
	"github.com/sluice/sluice/internal/plugins/codec/multiline"
	"github.com/sluice/sluice/internal/plugins/codec/plain"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func loader(t *testing.T, spec plugin.Spec, ecs string) *plugintest.Loader {
	l := plugintest.NewLoader(t, spec, plain.Spec(), line.Spec(), json.Spec(), multiline.Spec())
	l.Host.ECSMode, l.Host.Limits.DecompressedBytes = ecs, 1000
	return l
}

// first returns the first n events of an input.
func first(t *testing.T, in *plugintest.Instance, n int) []*event.Event {
	sink, stop := plugintest.RunUntilStopped(t, in)
	linktest.Await(t, sink, n)
	return stop()[:n]
}

func without(t *testing.T, events []*event.Event, field string, kind event.Kind) []*event.Event {
	for _, e := range events {
		if v, _ := e.Remove(event.MustPath(field)); v.Kind() != kind {
			t.Errorf("%s is %v", field, v)
		}
	}
	return events
}

func TestExecRunsAgainAndAgain(t *testing.T) {
	in := plugintest.Start(t, loader(t, Spec(), "disabled"), `{"command":"echo a; echo b; exit 3","interval":0.01}`)
	want := `{"message":"a\nb\n","host":"test-host","command":"echo a; echo b; exit 3","@metadata":{"exit_status":3}}`
	plugintest.WantEvents(t, without(t, first(t, in, 2), "[@metadata][duration]", event.KindFloat), want, want)
}

func TestExecOnAScheduleWithECS(t *testing.T) {
	in := plugintest.Start(t, loader(t, Spec(), "v8"), `{"command":"printf a","schedule":"* * * * * *","codec":"line"}`)
	plugintest.WantEvents(t, without(t, first(t, in, 1), "[@metadata][input][exec][process][elapsed_time]", event.KindInt),
		`{"message":"a","event":{"original":"a"},"host":{"name":"test-host"},"process":{"command_line":"printf a","exit_code":0},`+
			`"@metadata":{"input":{"exec":{"process":{}}}}}`)
}

func TestExecEndsACommandThatPrintsTooMuch(t *testing.T) {
	in := plugintest.Start(t, loader(t, Spec(), "disabled"), `{"command":"yes","interval":3600}`)
	if e := first(t, in, 1)[0]; !e.HasTag("_toolong") {
		t.Errorf("got %s", plugintest.JSON(e))
	}
	linktest.WantTrouble(t, in, "limits.decompressed_bytes")
}

func TestExecNeedsOneTiming(t *testing.T) {
	for options, text := range map[string]string{"": "exactly one", `,"interval":1,"schedule":"* * * * *"`: "exactly one", `,"schedule":"often"`: "cron"} {
		plugintest.WantProblem(t, plugintest.Problems(t, loader(t, Spec(), "v8"), `{"command":"true"`+options+`}`), plugin.CodeInvalidOption, text)
	}
}

func TestPipeGivesEachLineToTheCodec(t *testing.T) {
	for codec, want := range map[string][]string{
		`"plain"`: {`"message":"{\"a\":1}"`, `"message":" {\"a\":2}"`},
		`"line"`:  {`"message":"{\"a\":1}"`, `"message":" {\"a\":2}"`},
		`"json"`:  {`"a":1`, `"a":2`},
		`{"multiline":{"pattern":"^ ","what":"previous"}}`: {`"message":"{\"a\":1}\n {\"a\":2}","tags":["multiline"]`},
	} {
		const command = `printf '{"a":1}\r\n {"a":2}'`
		for i := range want {
			want[i] = fmt.Sprintf(`{%s,"host":"test-host","command":%q}`, want[i], command)
		}
		in := plugintest.Start(t, loader(t, PipeSpec(), "disabled"), fmt.Sprintf(`{"command":%q,"codec":%s}`, command, codec))
		in.Plugin.(*pipeInput).pause = time.Millisecond
		plugintest.WantEvents(t, first(t, in, 2*len(want)), append(want, want...)...)
	}
}

func TestPipeReportsAFailure(t *testing.T) {
	in := plugintest.Start(t, loader(t, PipeSpec(), "v8"), `{"command":"exit 4"}`)
	_, stop := plugintest.RunUntilStopped(t, in)
	linktest.WantTrouble(t, in, "exit status 4")
	stop()
}

func TestAStopEndsTheChildrenToo(t *testing.T) {
	for _, c := range []struct {
		spec    plugin.Spec
		options string
	}{{Spec(), `,"interval":1`}, {PipeSpec(), ""}} {
		fifo := filepath.Join(t.TempDir(), "fifo")
		if err := syscall.Mkfifo(fifo, 0o600); err != nil {
			t.Fatal(err)
		}
		command := strings.ReplaceAll(`(trap '' TERM; exec sleep 300 >FIFO) & wait`, "FIFO", fifo)
		_, stop := plugintest.RunUntilStopped(t, plugintest.Start(t, loader(t, c.spec, "v8"), fmt.Sprintf(`{"command":%q%s}`, command, c.options)))
		held, err := os.Open(fifo) // returns once the child has the other end
		if err != nil {
			t.Fatal(err)
		}
		plugintest.WantEvents(t, stop())
		_ = held.SetReadDeadline(time.Now().Add(30 * time.Second))
		if _, err := io.ReadAll(held); err != nil {
			t.Errorf("%s left a child running: %v", c.spec.Name, err)
		}
		held.Close()
	}
}
