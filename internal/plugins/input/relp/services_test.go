//go:build services

package relp

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/sluice/sluice/internal/net/linktest"
	"github.com/sluice/sluice/internal/net/listen"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestRsyslogRepeatsWhatWasNotAcknowledged(t *testing.T) {
	in, addr := start(t, "")
	sink, stop := plugintest.RunUntilStopped(t, in)
	dir := linktest.Rsyslog(t, fmt.Sprintf(`module(load="imuxsock" SysSock.Use="off")
module(load="omrelp")
input(type="imuxsock" Socket="@DIR@/log")
template(name="bare" type="string" string="%%msg:2:$%%")
if $programname != "app" then stop
action(type="omrelp" target="127.0.0.1" port="%d" template="bare" action.resumeRetryCount="-1" action.resumeInterval="1")
`, listen.Peer(addr).Port()))
	socket := filepath.Join(dir, "log")
	linktest.Eventually(t, "rsyslog's socket", func() bool {
		_, err := os.Stat(socket)
		return err == nil
	})
	log := linktest.Connect(t, &net.UnixAddr{Net: "unixgram", Name: socket})
	fmt.Fprint(log, "<155>Jan  1 00:00:00 app: 0")
	plugintest.Ack(linktest.Await(t, sink, 1), errors.New("given up"))

	const messages = 500 // more than a window
	go func() {
		for i := 1; i < messages; i++ {
			fmt.Fprint(log, "<155>Jan  1 00:00:00 app: ", i)
		}
	}()
	delivered, seen := map[string]bool{}, 1
	for len(delivered) < messages {
		events := linktest.Await(t, sink, seen+1)[seen:]
		seen += len(events)
		for _, e := range events {
			message, _ := e.Root().Get("message")
			delivered[message.Text()] = true
		}
		plugintest.Ack(events, nil)
	}
	if !delivered["0"] {
		t.Error("the message that was given up did not come again")
	}
	linktest.Eventually(t, "the last acknowledgements", func() bool {
		rest := sink.Wait(0)[seen:]
		seen += len(rest)
		plugintest.Ack(rest, nil)
		return len(rest) == 0
	})
	stop()
}
