//go:build services

package syslog

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/net/linktest"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestRsyslogReadsEachPart(t *testing.T) {
	dir := linktest.Rsyslog(t, `
module(load="imtcp")
input(type="imtcp" address="127.0.0.1" port="0" listenPortFileName="@DIR@/port")
template(name="parts" type="string" string="%pri-text%|%hostname%|%app-name%|%procid%|%structured-data%|%msg%\n")
if $inputname == "imtcp" then action(type="omfile" file="@DIR@/out" template="parts")`)
	read := func(name string) string {
		text, _ := os.ReadFile(filepath.Join(dir, name))
		return string(text)
	}
	var address string
	linktest.Eventually(t, "rsyslog to listen", func() bool {
		address = "127.0.0.1:" + strings.TrimSpace(read("port"))
		c, err := net.Dial("tcp", address)
		return err == nil && c.Close() == nil
	})
	options := fmt.Sprintf(`"host": %q, "port": 1, "protocol": "tcp", "facility": "daemon", "severity": "error", "appname": "%%{app}", "procid": "7"`, address)
	const e = `{"host": "web", "app": "my app", "message": "one\n<0>Jan  1 00:00:00 forged root: two"}`
	want := ""
	for _, c := range [][2]string{{``, `-| `}, {`, "rfc": "rfc5424", "structured_data": "[a@1 b=\"%{app}\"]"`, `[a@1 b="my app"]|`}} {
		plugintest.Deliver(t, start(t, options+c[0]), e)
		want += "daemon.err|web|my_app|7|" + c[1] + `one\n<0>Jan  1 00:00:00 forged root: two` + "\n"
		linktest.Eventually(t, "the line", func() bool { return strings.Count(read("out"), "\n") >= strings.Count(want, "\n") })
	}
	if got := read("out"); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
