package dns

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/miekg/dns"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

// serve starts a name server on one loopback port for UDP and TCP.
func serve(t *testing.T, handle dns.HandlerFunc) string {
	for range 20 {
		packets, err := net.ListenPacket("udp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { packets.Close() })
		if streams, err := net.Listen("tcp", packets.LocalAddr().String()); err == nil {
			t.Cleanup(func() { streams.Close() })
			for _, s := range []*dns.Server{{PacketConn: packets, Handler: handle}, {Listener: streams, Handler: handle}} {
				go func() { _ = s.ActivateAndServe() }() // until its socket closes
			}
			return packets.LocalAddr().String()
		}
	}
	t.Fatal("no port is free for both UDP and TCP")
	return ""
}

func zone(t *testing.T, asked *atomic.Int64) dns.HandlerFunc {
	records := map[string][]string{
		"a.test.": {"A 192.0.2.1"}, "alias.test.": {"CNAME a.test.", "A 192.0.2.1"}, "six.test.": {"AAAA 2001:db8::6"},
		"xn--bcher-kva.test.": {"A 192.0.2.2"}, "big.test.": {"A 192.0.2.3"},
		"1.2.0.192.in-addr.arpa.": {"PTR a.test."}, "2.2.0.192.in-addr.arpa.": {"PTR xn--bcher-kva.test."},
		"6." + strings.Repeat("0.", 23) + "8.b.d.0.1.0.0.2.ip6.arpa.": {"PTR six.test."},
	}
	return func(w dns.ResponseWriter, request *dns.Msg) {
		asked.Add(1)
		q, reply := request.Question[0], new(dns.Msg).SetReply(request)
		for _, text := range records[q.Name] {
			if r, err := dns.NewRR(q.Name + " " + text); err != nil {
				t.Error(err)
			} else if kind := r.Header().Rrtype; kind == q.Qtype || kind == dns.TypeCNAME {
				reply.Answer = append(reply.Answer, r)
			}
		}
		if records[q.Name] == nil {
			reply.Rcode = dns.RcodeNameError
		} else if q.Name == "big.test." && w.LocalAddr().Network() == "udp" {
			reply.Truncated, reply.Answer = true, nil
		}
		_ = w.WriteMsg(reply) // the filter reports a reply that is lost
	}
}

func TestLookups(t *testing.T) {
	server := serve(t, zone(t, new(atomic.Int64)))
	failing := serve(t, func(w dns.ResponseWriter, r *dns.Msg) {
		_ = w.WriteMsg(new(dns.Msg).SetRcode(r, dns.RcodeServerFailure))
	})
	hosts := filepath.Join(t.TempDir(), "hosts")
	if err := os.WriteFile(hosts, []byte("# ours\r\n192.0.2.9\tnine a.test # first\r\n192.0.2.9 other\r\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	with := func(options string) string {
		return fmt.Sprintf(`{"nameserver":%q,"timeout":5,"add_tag":"ok",%s}`, server, options)
	}
	resolve, replace := with(`"resolve":"h"`), with(`"resolve":"h","action":"replace"`)
	plugintest.Filter(t, Spec(),
		plugintest.One("append", resolve, `{"h":"A.test"}`, `{"h":["A.test","192.0.2.1"],"tags":["ok"]}`),
		plugintest.One("append to an array", resolve, `{"h":["alias.test"]}`, `{"h":["alias.test","192.0.2.1"],"tags":["ok"]}`),
		plugintest.One("replace in an array", replace, `{"h":["six.test"]}`, `{"h":["2001:db8::6"],"tags":["ok"]}`),
		plugintest.One("over TCP", replace, `{"h":"big.test"}`, `{"h":"192.0.2.3","tags":["ok"]}`),
		plugintest.One("there and back", with(`"resolve":"h","reverse":["none","h","i"],"action":"replace"`),
			`{"h":"bücher.test","i":"2001:db8::6"}`, `{"h":"bücher.test","i":"six.test","tags":["ok"]}`),
		plugintest.Case{
			Name: "a failure ends that event's lookups", Options: with(`"resolve":["h","i"],"action":"replace"`),
			In:   []string{`{"h":"no.test","i":"a.test"}`, `{"h":"a.test"}`, `{"h":["a.test","a.test"]}`, `{"h":1}`, `{"h":"a..test"}`, `{"h":"\\097.test"}`},
			Want: []string{`{"h":"no.test","i":"a.test"}`, `{"h":"192.0.2.1","tags":["ok"]}`, `{"h":["a.test","a.test"]}`, `{"h":1}`, `{"h":"a..test"}`, `{"h":"\\097.test"}`},
		},
		plugintest.One("not an address", with(`"reverse":"h"`), `{"h":"a.test"}`, `{"h":"a.test"}`),
		plugintest.One("hosts file", with(fmt.Sprintf(`"hostsfile":%q,"resolve":"h","reverse":"h","action":"replace"`, hosts)), `{"h":"a.test"}`, `{"h":"nine","tags":["ok"]}`),
		plugintest.One("search, past a failing server", fmt.Sprintf(`{"nameserver":{"address":[%q,%q],"search":["other","test"]},"timeout":5,"resolve":"h"}`, failing, server),
			`{"h":"a"}`, `{"h":["a","192.0.2.1"]}`),
	)
}

func TestEachNameIsAskedOnceAndCached(t *testing.T) {
	for caches, want := range map[string]int64{``: 4, `"hit_cache_size":9,`: 3, `"hit_cache_size":9,"failed_cache_size":9,`: 2} {
		var asked atomic.Int64
		options := fmt.Sprintf(`{%s"nameserver":%q,"timeout":5,"resolve":"h","action":"replace"}`, caches, serve(t, zone(t, &asked)))
		w := plugintest.NewWorker(t, plugintest.Start(t, plugintest.NewLoader(t, Spec()), options))
		for range 2 {
			out := w.Run(plugintest.Events(t, `{"h":"a.test"}`, `{"h":"no.test"}`, `{"h":"a.test"}`))
			plugintest.WantEvents(t, out, `{"h":"192.0.2.1"}`, `{"h":"no.test"}`, `{"h":"192.0.2.1"}`)
		}
		if asked.Load() != want {
			t.Errorf("%s asked %d times, want %d", caches, asked.Load(), want)
		}
	}
}

func TestASilentServerTagsEvents(t *testing.T) {
	silent := serve(t, func(dns.ResponseWriter, *dns.Msg) {})
	plugintest.Filter(t, Spec(), plugintest.One("timeout", fmt.Sprintf(`{"nameserver":%q,"timeout":0.01,"reverse":"h","add_tag":"ok"}`, silent),
		`{"h":"192.0.2.1"}`, `{"h":"192.0.2.1","tags":["_dnstimeout"]}`))
}

func TestALostPacketIsSentAgain(t *testing.T) {
	var packets atomic.Int64
	answer := zone(t, new(atomic.Int64))
	lossy := serve(t, func(w dns.ResponseWriter, r *dns.Msg) {
		if packets.Add(1)%2 == 0 {
			answer(w, r)
		}
	})
	plugintest.Filter(t, Spec(), plugintest.One("retry", fmt.Sprintf(`{"nameserver":%q,"timeout":0.1,"max_retries":50,"resolve":"h"}`, lossy),
		`{"h":"a.test"}`, `{"h":["a.test","192.0.2.1"]}`))
}

func TestBadNameservers(t *testing.T) {
	for option, text := range map[string]string{`{"search":"a"}`: "needs an address", `{"address":"a","ndots":0}`: "at least 1", `{"address":"a","port":1}`: "not port"} {
		plugintest.WantProblem(t, plugintest.Problems(t, plugintest.NewLoader(t, Spec()), `{"nameserver":`+option+`}`), plugin.CodeInvalidOption, text)
	}
}

func FuzzHosts(f *testing.F) {
	f.Add("192.0.2.1 A b # c\n::1%lo d\nnonsense e")
	f.Fuzz(func(t *testing.T, text string) {
		r := resolver{addresses: map[string]string{}, names: map[netip.Addr]string{}}
		r.addHosts(text)
		for name, address := range r.addresses {
			if parsed, err := netip.ParseAddr(address); err != nil || r.names[parsed] == "" || strings.Contains(name, "#") {
				t.Errorf("%q has the address %q", name, address)
			}
		}
	})
}

func TestAStopEndsTheWaitAndLeavesTheEventAsItWas(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	answer := zone(t, new(atomic.Int64))
	server := serve(t, func(w dns.ResponseWriter, question *dns.Msg) {
		if question.Question[0].Qtype == dns.TypePTR {
			cancel()
		} else {
			answer(w, question)
		}
	})
	in := plugintest.Start(t, plugintest.NewLoader(t, Spec()), `{"resolve":"name","reverse":"ip","timeout":3600,"nameserver":"`+server+`"}`)
	const before = `{"name":"a.test","ip":"192.0.2.1"}`
	b := load.NewRunner(new(event.Arena), false, 0)
	done, _ := b.Run(ctx, in.Plugin.(plugin.Filter), nil, plugintest.Events(t, before))
	plugintest.WantEvents(t, done)
	plugintest.WantEvents(t, b.Unfinished(), before)
}
