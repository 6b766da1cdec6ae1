package redact

import (
	"strconv"
	"strings"
	"testing"

	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestDetectors(t *testing.T) {
	var cases []plugintest.Case
	for text, want := range map[string]string{
		"4111-1111-1111-1111 12/29, 378282246310005.":                         "<card> 12/29, <card>.",
		`order 77 5555555555554444 x\n4111111111111111`:                       `order 77 <card> x\n<card>`,
		"4111111111111112 1700000000004 a4111111111111111 2024-03-05 1":       "",
		"to o'hara+x@mail.example.org, ?u=ada%40example.com&n=1 zoë@é.fr":     "to <email>, ?u=<email>&n=1 <email>",
		"from 192.0.2.1:80, /10.0.0.255. 192.0.2.9.443":                       "from <ip>:80, /<ip>. <ip>.443",
		"Chrome/32.0.1700.77 12:30:45 std::abs Face::add 00:1a:2b:3c:4d:5e":   "",
		"src:2001:db8::1 [::1]:443 ::ffff:192.0.2.1":                          "src:<ip> [<ip>]:443 <ip>",
		"Authorization: Bearer abcDEF123456, Basic authentication":            "Authorization: Bearer <token>, Basic authentication",
		"eyJhbGciOiJub25lIn0.eyJzdWIiOiIxIn0. AKIA" + strings.Repeat("X", 16): "<token> <token>",
		`?api_key=abc&n=1 {"Password": "two \" words","token":{"n":1}}`:       `?api_key=<password>&n=1 {"Password": "<password>","token":{"n":1}}`,
		"amqp://ada:p@ss@localhost/x":                                         "amqp://ada:<password>@localhost/x",
	} {
		if want == "" {
			want = text
		}
		cases = append(cases, plugintest.One(text, `{}`, `{"m":`+strconv.Quote(text)+`}`, `{"m":`+strconv.Quote(want)+`}`))
	}
	plugintest.Filter(t, Spec(), cases...)
}

func TestWhereItSearchesAndWhatItLeaves(t *testing.T) {
	const in = `{"a":"192.0.2.1","b":{"c":["192.0.2.1"]}}`
	plugintest.Filter(t, Spec(),
		plugintest.One("everywhere", `{"add_tag":"hit"}`,
			`{"event":{"original":"a@example.com"},"n":4111111111111111,"by":{"a@example.com":1,"b@example.com":2},"db_password":["x",7],"@metadata":{"ip":"::1"}}`,
			`{"event":{"original":"<email>"},"n":"<card>","by":{"<email>":1,"<email>-1":2},"db_password":["<password>","<password>"],"tags":["hit"],"@metadata":{"ip":"<ip>"}}`),
		plugintest.One("nothing", `{"add_tag":"hit"}`, `{"m":"clean","n":12}`, `{"m":"clean","n":12}`),
		plugintest.One("fields", `{"fields":"b","mask":"*"}`, in, `{"a":"192.0.2.1","b":{"c":["*"]}}`),
		plugintest.One("except", `{"except":"[b][c]","action":"remove"}`, in, `{"a":"","b":{"c":["192.0.2.1"]}}`),
		plugintest.One("hash", `{"patterns":{"all":".+"},"fields":"m","action":"hash","key":"key"}`,
			`{"m":"The quick brown fox jumps over the lazy dog"}`, `{"m":"f7bc83f430538424b13298e6aa6fb143"}`),
		plugintest.One("patterns", `{"patterns":{"badge":"badge=(?<secret>\\d+)"}}`, `{"m":"badge=12 ::1"}`, `{"m":"badge=<badge> ::1"}`),
	)
}

func TestBadOptions(t *testing.T) {
	for options, want := range map[string]string{
		`{"action":"hash"}`: "needs a key", `{"patterns":{"a":"("}}`: "the pattern a", `{"detectors":[]}`: "no detector", `{"detectors":"mail"}`: "one of",
	} {
		plugintest.WantProblem(t, plugintest.Problems(t, plugintest.NewLoader(t, Spec()), options), plugin.CodeInvalidOption, want)
	}
}

func FuzzScrub(f *testing.F) {
	f.Add(`token="a" 4111 1111 1111 1111 ::1 a@b.cd`)
	s := newScrubber(&filter{detectors: readyMade()})
	f.Fuzz(func(t *testing.T, text string) {
		if clean := s.scrub(nil, text+" 4012888888881881"); strings.HasSuffix(clean, "4012888888881881") {
			t.Errorf("%q keeps its card", clean)
		}
	})
}

func BenchmarkRedact(b *testing.B) {
	const line = `"192.0.2.1 - - [17/May/2015:10:05:03 +0000] \"GET /cart?item=17 HTTP/1.1\" 200 2030 \"http://example.com/\" \"Mozilla/5.0 (X11; Linux x86_64)\""`
	plugintest.BenchmarkFilter(b, Spec(), `{}`, `{"message":`+line+`,"event":{"original":`+line+`},"host":{"name":"web1"}}`)
}
