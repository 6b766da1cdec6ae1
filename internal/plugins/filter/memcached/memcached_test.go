package memcached

import (
	"bytes"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/ruby/marshal"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

// The expected places and keys are those that Dalli 3.2.8 gives. Nothing connects.
func TestKeysAgreeWithLogstash(t *testing.T) {
	f := plugintest.Start(t, plugintest.NewLoader(t, Spec()), `{"hosts":["a.test","b.test:11212,c.test:11211:2"]}`).Plugin.(*filter)
	var places []byte
	for i := range 40 {
		places = append(places, f.serverFor(fmt.Sprint("key", i)).name[0])
	}
	if string(places) != "ababcccccacccbcbbbcbacabacacccababaabbbc" {
		t.Errorf("%s", places)
	}
	for namespace, want := range map[string]string{"n": "kkkkkkkk:md5:f4969892f11ad54ac07e5807b04e22f9", "": "kkkkkkk:md5:5a69e4537adaa28f65c3e6cc605b46dd"} {
		f.Namespace = namespace
		if key, err := f.key(event.ParseTemplate(strings.Repeat("k", 300)), nil); err != nil || key[205:] != want {
			t.Error(key, err)
		}
	}
}

func TestExpiry(t *testing.T) {
	now, day := time.Unix(1e9, 0), 24*time.Hour
	for ttl, want := range map[time.Duration]uint32{0: 0, 30 * day: 2592000, 31 * day: 1e9 + 2678400, 2e9 * time.Second: 2e9} {
		if got := expiry(ttl, now); got != want {
			t.Errorf("%v: %d", ttl, got)
		}
	}
}

func TestABrokenServerTagsEvents(t *testing.T) {
	for name, reply := range map[string]string{"silent": "", "another protocol": strings.Repeat("ERROR\r\n", 9), "false length": "\x81\x09\x00\x00\x00\x00\x00\x00" + "\xff\xff\xff\xff" + strings.Repeat("\x00", 12)} {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		go func() {
			for c, err := l.Accept(); err == nil; c, err = l.Accept() {
				defer c.Close()
				fmt.Fprint(c, reply)
			}
		}()
		plugintest.Filter(t, Spec(), plugintest.One(name, fmt.Sprintf(`{"hosts":%q,"get":{"k":"v"},"timeout":0.05}`, l.Addr()), `{}`, `{"tags":["_memcached_failure"]}`))
		l.Close()
	}
}

func TestBadHosts(t *testing.T) {
	l := plugintest.NewLoader(t, Spec())
	plugintest.WantProblem(t, plugintest.Problems(t, l, `{"hosts":[]}`), plugin.CodeInvalidOption, "no host")
	plugintest.WantProblem(t, plugintest.Problems(t, l, `{"hosts":"a:b"}`), plugin.CodeInvalidOption, "host:port")
	plugintest.WantProblem(t, plugintest.Problems(t, l, `{"hosts":"memcached://u:p@a"}`), plugin.CodeUnsupported, "password")
}

// sample has every kind of value, and integers at each change of their encoding.
const sample = `{"é":["żółć","",null,true,false,1.5,1e300,{}],"n":[0,122,123,255,256,65536,1073741823,1073741824,-1,-123,-124,-256,-257,-1073741824,-1073741825,-99999999999999999999999]}`

func TestValuesSurviveStorage(t *testing.T) {
	for _, v := range []event.Value{plugintest.Value(t, sample), event.String(strings.Repeat("long", 5000))} {
		it := pack(v)
		if got, err := it.unpack(plugin.DefaultLimits()); err != nil || !event.Equal(got, v) || len(it.data) > 1000 {
			t.Errorf("%.200s, %v, %d bytes", got, err, len(it.data))
		}
	}
}

func TestBadValuesAreRefused(t *testing.T) {
	doubling := "[\x41[\x00" // an array of 60 arrays, each of which holds the one before it twice
	for i := range 59 {
		doubling += fmt.Sprintf("[\x07@%c@%[1]c", i+6)
	}
	for data, reason := range map[string]string{
		doubling: "limits.event_bytes", strings.Repeat("[\x06", 300): "limits.nesting", "[\x06@\x00": "malformed",
		"[\x04\xff\xff\xff\x7f": "malformed", "\"\xfa": "malformed", "o:\x06A\x00": "not plain data",
	} {
		if _, err := unmarshal("\x04\x08"+data, plugin.DefaultLimits()); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%.20q: %v", data, err)
		}
	}
}

func FuzzUnmarshal(f *testing.F) {
	f.Add(marshal.Dump(plugintest.Value(f, sample)))
	f.Add([]byte("\x04\x08[\x08I\"\x06a\x06:\x06ET@\x06;\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		v, err := unmarshal(string(data), plugin.Limits{EventBytes: 1 << 16, Nesting: 20})
		if err != nil {
			return
		}
		if again, err := unmarshal(string(marshal.Dump(v)), plugin.DefaultLimits()); err != nil || !bytes.Equal(marshal.Dump(again), marshal.Dump(v)) {
			t.Errorf("%s became %s, %v", v, again, err)
		}
	})
}

func FuzzReplies(f *testing.F) {
	f.Add([]byte("\x81\x09\x00\x00\x04\x00\x00\x00\x00\x00\x00\x05" + strings.Repeat("\x00", 16) + "v"))
	f.Fuzz(func(t *testing.T, data []byte) {
		read, write := &operation{}, &operation{write: true}
		if _ = readReplies(bytes.NewReader(data), []*operation{read, write}, 1<<16); write.found || len(read.item.data) > len(data) {
			t.Errorf("%+v %+v", read, write)
		}
	})
}
