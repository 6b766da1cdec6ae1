//go:build services

package syslog

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/linktest"
	"github.com/sluice/sluice/internal/net/listen"
	"github.com/sluice/sluice/plugin/plugintest"
)

// summaries returns the main fields of each event, sorted.
func summaries(events []*event.Event) (all []string) {
	for _, e := range events {
		text, _ := event.ParseTemplate("%{facility_label}.%{severity_label} %{program}[%{pid}] %{tags} %{message}").Text(e)
		all = append(all, strings.Join(strings.Fields(strings.Replace(text, "%{tags}", "", 1)), " "))
	}
	slices.Sort(all)
	return all
}

func port(addr net.Addr) string { return strconv.Itoa(int(listen.Peer(addr).Port())) }

func logger(t *testing.T, args ...string) {
	if text, err := exec.Command("logger", append(args, "--id=42", "-t", "app", "-p", "local3.err", "hello there")...).CombinedOutput(); err != nil {
		t.Fatalf("logger: %v: %s", err, text)
	}
}

const summary = "local3.Error app[42] hello there"

func TestLogger(t *testing.T) {
	instance, in := start(t, "")
	sink, stop := plugintest.RunUntilStopped(t, instance)
	for _, rfc := range []string{"--rfc3164", "--rfc5424"} {
		logger(t, rfc, "-n", "127.0.0.1", "-P", port(in.UDP.Addr()), "--udp")
		logger(t, rfc, "-n", "127.0.0.1", "-P", port(in.TCP.Addr()), "--tcp")
		logger(t, rfc, "-n", "127.0.0.1", "-P", port(in.TCP.Addr()), "--tcp", "--octet-count")
	}
	linktest.Await(t, sink, 6)
	if got := summaries(stop()); !slices.Equal(got, slices.Repeat([]string{summary}, 6)) {
		t.Errorf("got %q", got)
	}
}

func TestRsyslog(t *testing.T) {
	instance, in := start(t, "")
	sink, stop := plugintest.RunUntilStopped(t, instance)
	config := `module(load="imuxsock" SysSock.Use="off")
input(type="imuxsock" Socket="@DIR@/log")
if $programname != "app" then stop
`
	for _, template := range []string{"RSYSLOG_TraditionalForwardFormat", "RSYSLOG_ForwardFormat", "RSYSLOG_SyslogProtocol23Format"} {
		for _, way := range []string{
			`port="` + port(in.UDP.Addr()) + `"`,
			`port="` + port(in.TCP.Addr()) + `" protocol="tcp"`,
			`port="` + port(in.TCP.Addr()) + `" protocol="tcp" TCP_Framing="octet-counted"`,
		} {
			config += fmt.Sprintf("action(type=\"omfwd\" target=\"127.0.0.1\" template=%q %s)\n", template, way)
		}
	}
	socket := filepath.Join(linktest.Rsyslog(t, config), "log")
	linktest.Eventually(t, "rsyslog's socket", func() bool {
		_, err := os.Stat(socket)
		return err == nil
	})
	fmt.Fprint(linktest.Connect(t, &net.UnixAddr{Net: "unixgram", Name: socket}), "<155>Jan  1 00:00:00 app[42]: hello there")
	linktest.Await(t, sink, 9)
	if got := summaries(stop()); !slices.Equal(got, slices.Repeat([]string{summary}, 9)) {
		t.Errorf("got %q", got)
	}
}
