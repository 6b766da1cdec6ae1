package relp

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/net/linktest"
	"github.com/sluice/sluice/internal/net/tlsconfig/tlstest"
	"github.com/sluice/sluice/internal/plugins/codec/json"
	"github.com/sluice/sluice/internal/plugins/codec/multiline"
	"github.com/sluice/sluice/internal/plugins/codec/plain"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

const limit = 40_000

func loader(t testing.TB) *plugintest.Loader {
	l := plugintest.NewLoader(t, Spec(), plain.Spec(), json.Spec(), multiline.Spec())
	l.Host.Limits.EventBytes = limit
	return l
}

func start(t testing.TB, options string) (*plugintest.Instance, net.Addr) {
	in := plugintest.Start(t, loader(t), `{"host":"127.0.0.1","port":0`+options+`}`)
	return in, in.Plugin.(*input).Addr()
}

func framed(number int, command, data string) string {
	return fmt.Sprintf("%d %s %d %s\n", number, command, len(data), data)
}

var opening = framed(1, "open", "relp_version=0\nrelp_software=test\ncommands=syslog")

const opened = "1 rsp 58 200 OK\nrelp_version=0\nrelp_software=sluice\ncommands=syslog\n"

func wantRest(t *testing.T, c net.Conn, want string) {
	t.Helper()
	if got, _ := io.ReadAll(c); string(got) != want {
		t.Errorf("the sender got %q, want %q", got, want)
	}
}

func TestASession(t *testing.T) {
	in, addr := start(t, `,"codec":"json"`)
	sink, stop := plugintest.RunUntilStopped(t, in)
	c := linktest.Connect(t, addr)
	fmt.Fprint(c, opening, framed(2, "syslog", `{"a":1,"host":"mine"}`), "3 syslog 0\n", framed(4, "syslog", "[{\"a\":2},\n{\"a\":3}]"), "5 close 0\n")
	plugintest.Ack(linktest.Await(t, sink, 3), nil)
	wantRest(t, c, opened+"2 rsp 6 200 OK\n3 rsp 6 200 OK\n4 rsp 6 200 OK\n5 rsp 0\n0 serverclose 0\n")
	host := fmt.Sprintf(`,"host":"%s"}`, c.LocalAddr())
	plugintest.WantEvents(t, stop(), `{"a":1`+host, `{"a":2`+host, `{"a":3`+host)
}

func TestAMessageThatIsGivenUpIsNotAcknowledged(t *testing.T) {
	in, addr := start(t, "")
	sink, stop := plugintest.RunUntilStopped(t, in)
	defer stop()
	c := linktest.Connect(t, addr)
	fmt.Fprint(c, opening, framed(2, "syslog", "safe"))
	first := linktest.Await(t, sink, 1)
	fmt.Fprint(c, framed(3, "syslog", "lost"))
	plugintest.Ack(linktest.Await(t, sink, 2)[1:], errors.New("given up"))
	plugintest.Ack(first, nil)
	wantRest(t, c, opened+"2 rsp 6 200 OK\n")
}

func TestALongMessageIsCut(t *testing.T) {
	in, addr := start(t, "")
	sink, stop := plugintest.RunUntilStopped(t, in)
	c := linktest.Connect(t, addr)
	fits := strings.Repeat("x", limit)
	fmt.Fprint(c, opening, framed(2, "syslog", fits+fits), framed(3, "syslog", fits))
	plugintest.Ack(linktest.Await(t, sink, 2), nil)
	event := fmt.Sprintf(`{"message":%q,"host":"%s"`, fits, c.LocalAddr())
	plugintest.WantEvents(t, stop(), event+`,"tags":["_toolong"]}`, event+`}`)
	wantRest(t, c, opened+"2 rsp 6 200 OK\n3 rsp 6 200 OK\n0 serverclose 0\n")
}

func TestWhatIsNotRELPEndsTheConnection(t *testing.T) {
	in, addr := start(t, "")
	_, stop := plugintest.RunUntilStopped(t, in)
	for sent, answer := range map[string]string{
		"<13>Jan  1 00:00:00 plain syslog\n":            "",
		framed(1, "syslog", "before open"):              "",
		opening + "2 syslog 2 longer\n":                 opened,
		opening + "2 syslog 9999999999 x\n":             opened,
		framed(1, "open", "relp_version=0\ncommands=x"): "1 rsp 52 500 relp_version and the command syslog are required\n",
	} {
		c := linktest.Connect(t, addr)
		fmt.Fprint(c, sent)
		wantRest(t, c, answer+"0 serverclose 0\n")
	}
	plugintest.WantEvents(t, stop())
}

func TestTLSByLogstashsNames(t *testing.T) {
	ca := tlstest.NewCA(t)
	own := ca.Issue("server", "127.0.0.1")
	in, addr := start(t, fmt.Sprintf(`,"ssl_enable":true,"ssl_cert":%q,"ssl_key":%q,"ssl_cacert":%q`, own.File, own.KeyFile, ca.File))
	sink, stop := plugintest.RunUntilStopped(t, in)
	config := ca.Client(ca.Issue("sender"))
	config.ServerName = "127.0.0.1"
	c := tls.Client(linktest.Connect(t, addr), config)
	fmt.Fprint(c, opening, framed(2, "syslog", "hi"))
	plugintest.Ack(linktest.Await(t, sink, 1), nil)
	if subject, _ := stop()[0].Root().Get("sslsubject"); !strings.Contains(subject.Text(), "CN=sender") {
		t.Errorf("sslsubject is %v", subject)
	}
}

func TestMultilineIsRefused(t *testing.T) {
	problems := plugintest.Problems(t, loader(t), `{"port":0,"codec":{"multiline":{"pattern":"^ ","what":"previous"}}}`)
	plugintest.WantProblem(t, problems, plugin.CodeInvalidOption, "cannot join")
}

func FuzzReadFrame(f *testing.F) {
	f.Add([]byte(opening))
	f.Add([]byte("2 close 0\n"))
	f.Add([]byte("2 syslog 999999999 x"))
	f.Fuzz(func(t *testing.T, data []byte) {
		read := func(data []byte) (frame, error) {
			return readFrame(bufio.NewReaderSize(bytes.NewReader(data), 16), 100, func(int) error { return nil })
		}
		got, err := read(data)
		if err != nil {
			return
		}
		if again, err := read([]byte(framed(got.number, got.command, got.data))); err != nil || again != got || len(got.data) > 100 {
			t.Errorf("%+v is read back as %+v, %v", got, again, err)
		}
	})
}
