//go:build unix

package main

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"time"

	"github.com/miekg/dns"
)

const lookupLatency = 5 * time.Millisecond

// lookup times filters whose service takes 5 ms to answer, at the default batch size and at size 1.
// Every key is new, so neither a cache nor merging helps.
func (b *bench) lookup() error {
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(lookupLatency)
		fmt.Fprint(w, "192.0.2.1")
	}))
	defer web.Close()
	packets, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer packets.Close()
	if err := packets.(*net.UDPConn).SetReadBuffer(1 << 20); err != nil {
		return err
	}
	go dns.ActivateAndServe(nil, packets, dns.HandlerFunc(answerSlowly)) //nolint:errcheck // it ends when packets closes

	for _, c := range [][2]string{
		{"dns", fmt.Sprintf(`resolve => "message" action => "replace" nameserver => %q`, packets.LocalAddr())},
		{"http", fmt.Sprintf(`url => "%s/%%{message}" target_body => "message"`, web.URL)},
	} {
		config := b.path("lookup.conf")
		// An event that got no answer is not written, and so fails the count.
		text := fmt.Sprintf(`input { stdin { } } filter { %s { %s } } output { if [message] == "192.0.2.1" { file { path => "${OUT}" } } }`, c[0], c[1])
		if err := os.WriteFile(config, []byte(text), 0o644); err != nil {
			return err
		}
		batched := contender{"Default batch size", b.lookupRun(config, 50_000)}
		single := contender{"Batch size 1", b.lookupRun(config, 1000, "--pipeline.batch.size", "1")}
		if _, err := b.table("A "+c[0]+" lookup of 5 ms", batched, single); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) lookupRun(config string, events int, flags ...string) func() (sample, error) {
	return func() (sample, error) {
		j := job{config: config, input: b.path("names.log"), events: min(events, b.lines), want: min(events, b.lines), flags: flags}
		var names bytes.Buffer
		for i := range j.events {
			fmt.Fprintf(&names, "host%d.test\n", i)
		}
		if err := os.WriteFile(j.input, names.Bytes(), 0o644); err != nil {
			return sample{}, err
		}
		return b.runSluice(j)
	}
}

func answerSlowly(w dns.ResponseWriter, request *dns.Msg) {
	time.Sleep(lookupLatency)
	reply := new(dns.Msg).SetReply(request)
	reply.Answer = []dns.RR{&dns.A{Hdr: dns.RR_Header{Name: request.Question[0].Name, Rrtype: dns.TypeA, Class: dns.ClassINET}, A: net.IPv4(192, 0, 2, 1)}}
	_ = w.WriteMsg(reply) // the filter asks again
}
