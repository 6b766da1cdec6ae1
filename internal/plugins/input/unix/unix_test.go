//go:build unix

package unix

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/net/linktest"
	"github.com/sluice/sluice/internal/plugins/codec/line"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func socket(t *testing.T) *net.UnixAddr {
	return &net.UnixAddr{Net: "unix", Name: filepath.Join(t.TempDir(), "s")}
}

func loadInput(t *testing.T, addr net.Addr, options string) *plugintest.Instance {
	instances, problems := plugintest.Load(t, plugintest.NewLoader(t, Spec(), line.Spec()), fmt.Sprintf(`{"path":%q%s}`, addr, options))
	if instances == nil {
		t.Fatal(problems)
	}
	return instances[0]
}

func listenOn(t *testing.T, addr *net.UnixAddr) *net.UnixListener {
	l, err := net.ListenUnix("unix", addr)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close() })
	return l
}

func TestServer(t *testing.T) {
	addr := socket(t)
	crashed := listenOn(t, addr)
	crashed.SetUnlinkOnClose(false)
	crashed.Close()
	in := loadInput(t, addr, `,"data_timeout":0.2`)
	if err := in.Plugin.(plugin.Starter).Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	c := linktest.Connect(t, addr)
	fmt.Fprint(c, "a\nb")
	sink, stop := plugintest.RunUntilStopped(t, in)
	linktest.WantHangUp(t, c)
	linktest.Await(t, sink, 2)
	rest := fmt.Sprintf(`,"host":"test-host","path":%q}`, addr)
	plugintest.WantEvents(t, stop(), `{"message":"a"`+rest, `{"message":"b"`+rest)
	if _, err := os.Stat(addr.Name); err == nil {
		t.Error("the socket is still there")
	}
}

func TestOnlyForceTakesALiveSocket(t *testing.T) {
	addr := socket(t)
	listenOn(t, addr)
	if err := loadInput(t, addr, "").Plugin.(plugin.Starter).Start(t.Context()); err == nil || !strings.Contains(err.Error(), "in use") {
		t.Errorf("got %v", err)
	}
	forced := loadInput(t, addr, `,"force_unlink":true`).Plugin.(*server)
	if err := forced.Start(t.Context()); err != nil {
		t.Error(err)
	}
	forced.Close()
}

func TestClientWaitsAndReconnects(t *testing.T) {
	addr := socket(t)
	in := loadInput(t, addr, `,"mode":"client","socket_not_present_retry_interval_seconds":0,"ecs_compatibility":"v8"`)
	sink, stop := plugintest.RunUntilStopped(t, in)
	linktest.WantTrouble(t, in, "no such file")
	l := listenOn(t, addr)
	for range 2 {
		c, err := l.Accept()
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprintln(c, "a")
		c.Close()
	}
	linktest.Await(t, sink, 2)
	want := fmt.Sprintf(`{"message":"a","host":{"name":"test-host"},"file":{"path":%q}}`, addr)
	plugintest.WantEvents(t, stop(), want, want)
}
