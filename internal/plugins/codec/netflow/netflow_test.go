package netflow

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/text/framing"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func load(t testing.TB, options string) plugin.Codec {
	return plugintest.Codec(t, plugintest.NewLoader(t, Spec()), options)
}

func unhex(s string) string {
	b, err := hex.DecodeString(strings.Join(strings.Fields(s), ""))
	if err != nil {
		panic(err)
	}
	return string(b)
}

func set(id int, body string) string {
	return unhex(fmt.Sprintf("%04x%04x", id, len(unhex(body))+4) + body)
}

// The packets are sent at 2020-09-13T12:26:40Z, ten seconds after booting, from domain 7.
func v9(sets ...string) string {
	return unhex("0009 0001 00002710 5f5e1000 00000003 00000007") + strings.Join(sets, "")
}

func ipfix(sets ...string) string {
	body := strings.Join(sets, "")
	return unhex(fmt.Sprintf("000a %04x 5f5e1000 00000003 00000007", ipfixHeaderSize+len(body))) + body
}

func flow(fields string) string {
	return `{"@timestamp":"2020-09-13T12:26:40.000Z","netflow":{` + fields + `}}`
}

var (
	v5Packet = unhex(`0005 0001 00002710 5f5e1000 00000000 00000003 01 02 4064
		c0000201 c0000202 00000000 0001 0002 00000005 000000e6 00001f40 00002328 d4a3 0016 00 10 06 00 0000 0000 18 19 0000`)
	v9Packet = v9(set(0, "0100 0005 0016 0004 0038 0006 0059 0001 005f 0004 7000 0002"), set(256, "0000251c 020000aabb01 42 0d000050 beef 000000"),
		set(1, "0101 0004 0004 0001 0004 0022 0002 0000"), set(257, "00000009 0064 0000"))
	ipfixPacket = ipfix(set(2, "0100 0005 001b 0010 0052 ffff 0098 0008 00d2 0001 8001 0008 00007279"),
		set(256, "20010db8000000000000000000000001 ff0003657400 00000174876e807b 00 ffffffffffffffff"))
)

func TestVersions(t *testing.T) {
	c := load(t, `{}`)
	plugintest.WantEvents(t, plugintest.Decode(t, c, v5Packet, v9Packet),
		flow(`"version":5,"flow_seq_num":3,"engine_type":1,"engine_id":2,"sampling_algorithm":1,"sampling_interval":100,"flow_records":1,
		"ipv4_src_addr":"192.0.2.1","ipv4_dst_addr":"192.0.2.2","ipv4_next_hop":"0.0.0.0","input_snmp":1,"output_snmp":2,"in_pkts":5,"in_bytes":230,
		"first_switched":"2020-09-13T12:26:38.000Z","last_switched":"2020-09-13T12:26:39.000Z","l4_src_port":54435,"l4_dst_port":22,
		"tcp_flags":16,"protocol":6,"src_tos":0,"src_as":0,"dst_as":0,"src_mask":24,"dst_mask":25`),
		flow(`"version":9,"flow_seq_num":3,"flowset_id":256,"first_switched":"2020-09-13T12:26:39.500Z","in_src_mac":"02:00:00:aa:bb:01",
		"forwarding_status":{"status":1,"reason":2},"application_id":"13..80","unknown_0_28672":"beef"`),
		flow(`"version":9,"flow_seq_num":3,"flowset_id":257,"scope_system":9,"sampling_interval":100`))
	want := flow(`"version":10,"sourceIPv6Address":"2001:db8::1","interfaceName":"et","flowStartMilliseconds":"2020-09-13T12:26:40.123Z",
		"reverseOctetDeltaCount":18446744073709551615`)
	plugintest.WantStream(t, c, ipfixPacket+ipfixPacket, want, want)
	plugintest.WantEvents(t, plugintest.Decode(t, load(t, `{"versions":[9]}`), v5Packet))
	plugintest.WantEvents(t, plugintest.Decode(t, c, "\x00\x09ab"), `{"message":"AAlhYg==","tags":["_netflowparsefailure"]}`)
}

func TestAFlowThatBeganBeforeTheUptimeWrapped(t *testing.T) {
	plugintest.WantEvents(t, plugintest.Decode(t, load(t, `{}`), v9(set(0, "0100 0001 0016 0004"), set(256, "fffffc18"))),
		flow(`"version":9,"flow_seq_num":3,"flowset_id":256,"first_switched":"2020-09-13T12:26:29.000Z"`))
}

func from(c plugin.Codec, sender string, packets ...string) []*event.Event {
	var b event.Batch
	d := c.NewDecoder()
	d.(framing.SenderAware).SetSender(netip.MustParseAddr(sender))
	for _, packet := range packets {
		d.Decode(&b, packet)
	}
	return b.Take()
}

func TestTemplatesBelongToAnExporterAreStoredAndExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		options, data := fmt.Sprintf(`{"cache_save_path":%q}`, t.TempDir()), ipfix(set(256, "0005"))
		c := load(t, options)
		from(c, "192.0.2.1", ipfix(set(2, "0100 0001 0001 0002")))
		time.Sleep(time.Second)
		from(c, "192.0.2.2", ipfix(set(2, "0100 0001 0002 0002")))
		c = load(t, options)
		plugintest.WantEvents(t, slices.Concat(from(c, "192.0.2.1", data), from(c, "192.0.2.2", data), from(c, "192.0.2.3", data)),
			flow(`"version":10,"octetDeltaCount":5`), flow(`"version":10,"packetDeltaCount":5`))
		time.Sleep(4001 * time.Second)
		plugintest.WantEvents(t, from(c, "192.0.2.1", data))
	})
}

func TestAFailedSaveIsTriedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		options, data := fmt.Sprintf(`{"cache_save_path":%q}`, dir), ipfix(set(256, "0005"))
		c := load(t, options)
		if err := os.Remove(dir); err != nil {
			t.Fatal(err)
		}
		from(c, "192.0.2.1", ipfix(set(2, "0100 0001 0001 0002")))
		if err := os.Mkdir(dir, 0o700); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Second)
		from(c, "192.0.2.1", data)
		plugintest.WantEvents(t, from(load(t, options), "192.0.2.1", data), flow(`"version":10,"octetDeltaCount":5`))
	})
}

func TestStoredFormat1(t *testing.T) {
	plugintest.WantEvents(t, from(load(t, `{"cache_save_path":"testdata/format1"}`), "192.0.2.1", ipfix(set(256, "0005")), v9(set(256, "0005"))),
		flow(`"version":10,"reverseOctetDeltaCount":5`), flow(`"version":9,"flow_seq_num":3,"flowset_id":256,"scope_system":5`))
}

func TestTemplatesAreBounded(t *testing.T) {
	ts, wide := load(t, `{}`).(*codec).templates, make([]fieldSpec, maxFields/32)
	for id := range uint16(40) {
		ts.put(templateKey{ID: id}, wide)
	}
	if ts.known.Len() != 32 || ts.known.Contains(templateKey{ID: 7}) || !ts.known.Contains(templateKey{ID: 8}) {
		t.Errorf("%d templates are kept", ts.known.Len())
	}
}

func TestDefinitions(t *testing.T) {
	path := filepath.Join(t.TempDir(), "own.yaml")
	write := func(content string) {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("99:\n  1: [\":int8\", \":replaced\"]\n  1:\n  - :int16\n  - :mine\n  2:\n  - :skip\n")
	plugintest.WantEvents(t, plugintest.Decode(t, load(t, fmt.Sprintf(`{"ipfix_definitions":%q}`, path)),
		ipfix(set(2, "0100 0002 8001 0002 00000063 8002 0001 00000063"), set(256, "fffe 00"))), flow(`"version":10,"mine":-2`))
	write("1:\n- 4\n- :good\n2:\n- :colour\n- :bad\n")
	plugintest.WantProblem(t, plugintest.Problems(t, plugintest.NewLoader(t, Spec()), fmt.Sprintf(`{"netflow_definitions":%q}`, path)), plugin.CodeSyntax, "field 2")
}

func FuzzDecode(f *testing.F) {
	for _, packet := range []string{v5Packet, v9Packet, ipfixPacket} {
		f.Add(packet)
	}
	c := load(f, `{}`)
	f.Fuzz(func(t *testing.T, packet string) {
		for _, e := range plugintest.Decode(t, c, packet) {
			if !json.Valid(e.AppendJSON(nil)) {
				t.Errorf("%s is not JSON", e.AppendJSON(nil))
			}
		}
	})
}

func BenchmarkVersion5(b *testing.B) {
	var batch event.Batch
	d, packet := load(b, `{}`).NewDecoder(), "\x00\x05\x00\x1e"+v5Packet[4:v5HeaderSize]+strings.Repeat(v5Packet[v5HeaderSize:], 30)
	for b.Loop() {
		d.Decode(&batch, packet)
		batch.Take()
	}
}
