package elasticsearch

import (
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/net/tlsconfig/tlstest"
	"github.com/sluice/sluice/internal/wire/elastic/elastictest"
	"github.com/sluice/sluice/plugin/plugintest"
)

const bare = `"index":"i","manage_template":false,`

func TestRequests(t *testing.T) {
	const filter = "filter_path=errors%2Citems.%2A.error%2Citems.%2A.status"
	f := elastictest.NewFake(t, tlstest.NewCA(t).Server(false))
	for options, want := range map[string]string{
		`"hosts":"HOST","ssl":true,"user":"u","password":"p@ss"`:                                                            "/_bulk?" + filter + " Basic dTpwQHNz gzip",
		`"hosts":"https://u:p%40ss@HOST/es/","compression_level":0`:                                                         "/es/_bulk?" + filter + " Basic dTpwQHNz ",
		`"hosts":"https://HOST","cloud_auth":"u:p@ss","path":"es/"`:                                                         "/es/_bulk?" + filter + " Basic dTpwQHNz gzip",
		`"hosts":"https://HOST","api_key":"id:key"`:                                                                         "/_bulk?" + filter + " ApiKey aWQ6a2V5 gzip",
		`"hosts":"https://HOST","api_key":"aWQ6a2V5","http_compression":false`:                                              "/_bulk?" + filter + " ApiKey aWQ6a2V5 ",
		`"hosts":"https://HOST?a=1","parameters":{"b":"x y"},"bulk_path":"in?c=3","custom_headers":{"authorization":"Own"}`: "/in?a=1&b=x+y&c=3&" + filter + " Own gzip",
	} {
		options = "{" + bare + `"ssl_verification_mode":"none",` + strings.Replace(options, "HOST", f.Listener.Addr().String(), 1) + "}"
		plugintest.Deliver(t, plugintest.Start(t, plugintest.NewLoader(t, Spec()), options), `{}`)
		if c := f.Last(); c.RequestURI+" "+c.Header.Get("Authorization")+" "+c.Header.Get("Content-Encoding") != want {
			t.Errorf("%s: %s %v", options, c.RequestURI, c.Header)
		}
	}
}

func TestProxy(t *testing.T) {
	proxy, cluster := elastictest.NewFake(t, nil), elastictest.NewFake(t, nil)
	plugintest.Deliver(t, start(t, cluster, bare+fmt.Sprintf(`"proxy":%q`, proxy.URL)), `{}`)
	if !strings.HasPrefix(proxy.Last().RequestURI, cluster.URL) || len(cluster.Calls()) > 0 {
		t.Error(proxy.Last().RequestURI, cluster.Calls())
	}
}

func TestTrust(t *testing.T) {
	ca := tlstest.NewCA(t)
	text, err := os.ReadFile(ca.File)
	if err != nil {
		t.Fatal(err)
	}
	authority, _ := pem.Decode(text)
	serve := func(cert *tlstest.Cert) *elastictest.Fake {
		config := ca.Server(false)
		config.Certificates[0] = cert.TLS
		config.Certificates[0].Certificate = [][]byte{cert.TLS.Certificate[0], authority.Bytes}
		return elastictest.NewFake(t, config)
	}
	good, misnamed, forged := serve(ca.Issue("es")), serve(ca.Issue("es", "other.test")), serve(tlstest.NewCA(t).Issue("es"))
	pinned := fmt.Sprintf(`"ca_trusted_fingerprint":"%X"`, sha256.Sum256(authority.Bytes))
	for i, c := range []struct {
		f       *elastictest.Fake
		options string
		trusted bool
	}{
		{good, `"ssl":true`, false},
		{good, fmt.Sprintf(`"ssl":true,"cacert":%q`, ca.File), true},
		{good, fmt.Sprintf(`"ssl_enabled":true,"ssl_certificate_authorities":[%q]`, ca.File), true},
		{good, fmt.Sprintf(`"truststore":%q,"truststore_password":"secret"`, ca.JKS("secret")), true},
		{forged, `"ssl_certificate_verification":false`, true},
		{good, pinned, true},
		{misnamed, pinned, false},
		{forged, pinned, false},
		{good, `"ca_trusted_fingerprint":"` + strings.Repeat("00", 32) + `"`, false},
	} {
		if err := plugintest.Send(t.Context(), start(t, c.f, bare+c.options), plugintest.Events(t, `{}`))[0]; (err == nil) != c.trusted {
			t.Errorf("case %d, %s: %v", i, c.options, err)
		}
	}
}
