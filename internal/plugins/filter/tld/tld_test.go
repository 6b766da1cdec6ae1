package tld

import (
	"testing"

	"github.com/sluice/sluice/plugin/plugintest"
)

func TestTLD(t *testing.T) {
	const options = `{"source":"m","target":"m"}`
	invalid := []string{`{"m":"co.uk"}`, `{"m":"host.nosuchsuffix"}`, `{"m":"192.0.2.1"}`, `{"m":"http://example.com"}`, `{"m":".example.com"}`, `{}`}
	plugintest.Filter(t, Spec(),
		plugintest.One("parts", options, `{"m":" A.b.Example.co.uk."}`,
			`{"m":{"tld":"co.uk","top_level_domain":"co.uk","sld":"example","trd":"a.b","domain":"example.co.uk","subdomain":"a.b.example.co.uk"}}`),
		plugintest.One("Unicode", options, `{"m":"пример.рф"}`,
			`{"m":{"tld":"рф","top_level_domain":"рф","sld":"пример","trd":null,"domain":"пример.рф","subdomain":null}}`),
		plugintest.Case{Name: "no domain", Options: options, In: invalid, Want: invalid},
	)
}
