package rabbitmq

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/net/linktest"
	"github.com/sluice/sluice/internal/net/tlsconfig/tlstest"
	jsoncodec "github.com/sluice/sluice/internal/plugins/codec/json"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

const direct = `, "exchange": "x", "exchange_type": "direct"`

func loader(t *testing.T) *plugintest.Loader {
	return plugintest.NewLoader(t, Spec(), jsoncodec.Spec())
}

func start(t *testing.T, options string) *plugintest.Instance {
	return plugintest.Start(t, loader(t), "{"+options+"}")
}

func TestUnreachableBroker(t *testing.T) {
	s := linktest.Silent(t)
	out := start(t, s.Options+direct)
	linktest.WantRetry(t, out, context.DeadlineExceeded.Error())
	s.Break()
	linktest.WantRetry(t, out, "refused")
}

func TestWrongOptions(t *testing.T) {
	for options, want := range map[string]string{
		`"message_properties": {"content_typ": "a"}`:   "content_type",
		`"message_properties": {"expiration": "soon"}`: "milliseconds",
		`"message_properties": {"headers": "a"}`:       "hash",
		`"key": "` + strings.Repeat("k", 256) + `"`:    "at most 255",
	} {
		plugintest.WantProblem(t, plugintest.Problems(t, loader(t), `{"host": "127.0.0.1"`+direct+", "+options+"}"), plugin.CodeInvalidOption, want)
	}
}

func TestClientCertificate(t *testing.T) {
	ca, greetings := tlstest.NewCA(t), make(chan string, 2)
	config := ca.Server(true)
	s := linktest.Serve(t, func(c net.Conn) {
		greeting := make([]byte, 4)
		if _, err := io.ReadFull(tls.Server(c, config), greeting); err == nil {
			greetings <- string(greeting)
		}
	})
	linktest.WantRetry(t, start(t, s.Options+direct+`, "ssl": true`), "unknown authority")
	const store = `, "ssl": true, "ssl_certificate_password": "secret", "ssl_certificate_path": %q`
	linktest.WantRetry(t, start(t, s.Options+direct+fmt.Sprintf(store, tlstest.NewCA(t).Issue("stranger").PKCS12("secret"))), "unknown authority")
	linktest.WantRetry(t, start(t, s.Options+direct+fmt.Sprintf(store, ca.Issue("client").PKCS12("secret"))), s.Address)
	if len(greetings) != 1 || <-greetings != "AMQP" {
		t.Error("the client with the right store did not get through")
	}
}
