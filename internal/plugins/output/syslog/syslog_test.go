package syslog

import (
	"bufio"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"math/big"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/net/linktest"
	jsoncodec "github.com/sluice/sluice/internal/plugins/codec/json"
	"github.com/sluice/sluice/internal/plugins/codec/plain"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func loader(t *testing.T) *plugintest.Loader {
	return plugintest.NewLoader(t, Spec(), plain.Spec(), jsoncodec.Spec())
}

func start(t *testing.T, options string) *plugintest.Instance {
	return plugintest.Start(t, loader(t), "{"+options+"}")
}

func TestContract(t *testing.T) {
	plugintest.Output(t, func(t *testing.T) plugintest.Destination {
		s := linktest.Record(t)
		out := start(t, s.Options+`, "protocol": "tcp", "codec": "json", "sourcehost": "h"`)
		received := func() []string {
			return plugintest.Messages(t, strings.ReplaceAll(s.Text(out.Plugin.(io.Closer)), "<13>Mar 04 05:06:07 h LOGSTASH[-]: ", ""))
		}
		return plugintest.Destination{Output: out, Received: received, Break: func() func() {
			received()
			return s.Break()
		}}
	})
}

func TestLines(t *testing.T) {
	const old, modern = "Mar 04 05:06:07 ", "1 2021-03-04T05:06:07.089+00:00 "
	address, next := linktest.Datagrams(t)
	for _, c := range [][3]string{
		{``, `{"host": "h", "message": "a\r\n<1>b\rc\u0000d \n"}`, "<13>" + old + `h LOGSTASH[-]: a\n<1>b\rc\0d`},
		{`, "facility": "mail", "severity": "%{s}", "procid": "%{p}", "codec": "plain", "message": "m"`, `{"s": "error", "p": 7}`, "<19>" + old + "%{host} LOGSTASH[7]: m"},
		{`, "facility": "local0", "codec": {"plain": {"format": "f"}}`, `{"host": "h"}`, "<117>" + old + "h LOGSTASH[-]: f"},
		{`, "use_labels": false, "rfc": "rfc5424"`, `{"host": "a b\nc", "syslog_pri": "134", "message": "m"}`, "<134>" + modern + "a_b_c LOGSTASH - - - m"},
		{`, "use_labels": false, "rfc": "rfc5424", "structured_data": "[a b=\"%{v}\"]"`, `{"host": "", "syslog_pri": 192, "v": "\"]\n", "message": "m"}`, "<13>" + modern + `- LOGSTASH - - [a b="\"\]\n"] m`},
		{`, "rfc": "rfc5424", "structured_data": "%{v}"`, `{"host": "h", "v": "[a b=\"c\"]", "message": "m"}`, "<13>" + modern + `h LOGSTASH - - [a b="c"] m`},
	} {
		plugintest.Deliver(t, start(t, address+c[0]), c[1])
		if got := string(next()); got != c[2]+"\n" {
			t.Errorf("%s\n got %q\nwant %q", c[0], got, c[2])
		}
	}
	got := plugintest.Send(t.Context(), start(t, address), plugintest.Events(t, `{"message": "`+strings.Repeat("x", 1<<16)+`"}`, `{}`))
	if !linktest.IsRejected(got[0]) || got[1] != nil {
		t.Errorf("a line too long for UDP, and another: %v", got)
	}
}

func TestProblems(t *testing.T) {
	const host = `{"host": "127.0.0.1", "port": 1, `
	plugintest.WantProblem(t, plugintest.Problems(t, loader(t), host+`"structured_data": "[a]"}`), plugin.CodeInvalidOption, "rfc5424")
	plugintest.WantProblem(t, plugintest.Problems(t, loader(t), host+`"facility": "local0"}`), plugin.CodeSuspicious, "priority to 128")
}

func TestTLS(t *testing.T) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must := func(data []byte, err error) []byte {
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	must(nil, err)
	file := func(kind string, der []byte) string {
		path := filepath.Join(t.TempDir(), "file.pem")
		must(nil, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
		return path
	}
	later := time.Now().Add(time.Hour)
	ca := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: later, IsCA: true, BasicConstraintsValid: true, SubjectKeyId: []byte{1}, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageCRLSign}
	ca.Subject.CommonName = "authority"
	leaf := &x509.Certificate{SerialNumber: big.NewInt(2), NotAfter: later, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	trusted := fmt.Sprintf(`, "ssl_cacert": %q`, filepath.Dir(file("CERTIFICATE", must(x509.CreateCertificate(rand.Reader, ca, ca, key.Public(), key)))))
	revoking := func(serial int64) string {
		list := &x509.RevocationList{Number: big.NewInt(1), NextUpdate: later, RevokedCertificateEntries: []x509.RevocationListEntry{{SerialNumber: big.NewInt(serial), RevocationTime: time.Now()}}}
		return fmt.Sprintf(`, "ssl_crl_path": %q`, file("X509 CRL", must(x509.CreateRevocationList(rand.Reader, list, ca, key))))
	}
	config := &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{must(x509.CreateCertificate(rand.Reader, leaf, ca, key.Public(), key))}, PrivateKey: key}}}
	lines := make(chan string, 3)
	options := linktest.Serve(t, func(c net.Conn) {
		if text, err := bufio.NewReader(tls.Server(c, config)).ReadString('\n'); err == nil {
			lines <- text
		}
	}).Options + `, "protocol": "ssl-tcp"`
	linktest.WantRetry(t, start(t, options), "unknown authority")
	linktest.WantRetry(t, start(t, options+trusted+revoking(2)), "revoked")
	plugintest.Deliver(t, start(t, options+trusted+revoking(3)), `{"message": "secret"}`)
	if got := <-lines; !strings.HasSuffix(got, ": secret\n") {
		t.Errorf("got %q", got)
	}
}
