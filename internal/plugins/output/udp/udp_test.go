package udp

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/plugins/codec/json"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

// paced reads each few datagrams before more are sent, so that the system drops none.
type paced struct {
	plugin.Output
	socket *net.UDPConn
	mu     sync.Mutex
	lines  strings.Builder
}

func (p *paced) Send(ctx context.Context, events []*event.Event, r *plugin.Results) error {
	buffer, at := make([]byte, 1<<16), 0
	for few := range slices.Chunk(events, 10) {
		var results plugin.Results
		rest := p.Output.Send(ctx, few, &results)
		p.mu.Lock()
		for i := range few {
			err := results.Outcome(i, rest)
			if r.Set(at+i, err); err == nil {
				_ = p.socket.SetReadDeadline(time.Now().Add(10 * time.Second))
				n, _ := p.socket.Read(buffer)
				fmt.Fprintf(&p.lines, "%s\n", buffer[:n])
			}
		}
		p.mu.Unlock()
		at += len(few)
	}
	return nil
}

func start(t *testing.T, port string) (*plugintest.Instance, *paced, string) {
	socket, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { socket.Close() })
	own := fmt.Sprint(socket.LocalAddr().(*net.UDPAddr).Port)
	in := plugintest.Start(t, plugintest.NewLoader(t, Spec(), json.Spec()), `{"host":"127.0.0.1","port":`+strings.ReplaceAll(port, "OWN", own)+`}`)
	p := &paced{Output: in.Plugin.(plugin.Output), socket: socket}
	in.Plugin = p
	return in, p, own
}

func TestContract(t *testing.T) {
	plugintest.Output(t, func(t *testing.T) plugintest.Destination {
		in, p, _ := start(t, "OWN")
		return plugintest.Destination{Output: in, Datagrams: true, Received: func() []string { return plugintest.Messages(t, p.lines.String()) }}
	})
}

func TestAnEventThatCannotBeSentIsRejectedAlone(t *testing.T) {
	in, p, port := start(t, `"%{port}"`)
	outcomes := plugintest.Send(t.Context(), in, plugintest.Events(t,
		`{"port":"none"}`, `{"port":`+port+`,"message":"`+strings.Repeat("x", 65_440)+`"}`, `{"port":`+port+`,"message":"fits"}`))
	for i, err := range outcomes {
		if _, rejected := errors.AsType[*plugin.RejectedError](err); rejected != (i < 2) {
			t.Errorf("event %d: %v", i, err)
		}
	}
	if got := plugintest.Messages(t, p.lines.String()); !slices.Equal(got, []string{"fits"}) {
		t.Errorf("got %.40q", got)
	}
	plugintest.WantProblem(t, plugintest.Problems(t, plugintest.NewLoader(t, Spec(), json.Spec()), `{"host":"127.0.0.1","port":70000}`), plugin.CodeInvalidOption, "not a port")
}
