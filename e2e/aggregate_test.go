//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

const countingFilter = `aggregate { id => %s task_id => "%%{message}" code => "map['n'] ||= 0; map['n'] += 1; event.set('n', map['n'])" }`

func TestAggregateCountsOnThroughAReloadAStopAndAKill(t *testing.T) {
	t.Parallel()
	port, data, out := sparePort(t), t.TempDir(), filepath.Join(t.TempDir(), "out")
	text := func(id string) string {
		return fmt.Sprintf(`input { http { host => "127.0.0.1" port => %s } } filter { `+countingFilter+` }
			output { file { path => %q codec => line { format => "%%{n}" } } }`, port, id, out)
	}
	config := writeFile(t, "main.conf", text("first"))
	var d *daemon
	var want []string
	post := func() {
		d.until("an acknowledgement", func() bool { return postText(port, "a") == http.StatusOK })
		want = append(want, strconv.Itoa(len(want)+1))
	}
	start := func() { d = startDaemon(t, "-f", config, "--api.enabled=false", "--path.data", data); post() }
	start()
	rewrite(t, config, text("renamed"))
	d.signal(syscall.SIGHUP)
	d.logs(1, "the pipeline is reloaded")
	post()
	d.terminate()
	for range 2 { // a finite run with the same filter and path.data neither takes maps nor leaves any
		oneOff := fmt.Sprintf(`input { stdin {} } filter { `+countingFilter+` } output { stdout { codec => line { format => "%%{n}" } } }`, "first")
		if got := output(t, "a\na\n", "-e", oneOff, "--api.enabled=false", "--path.data", data); strings.Join(strings.Fields(got), " ") != "1 2" {
			t.Errorf("a finite run counted %q", got)
		}
	}
	start()
	d.kill()
	start()
	d.terminate()
	if got := linesOf(out); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
