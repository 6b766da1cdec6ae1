package sqldb

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"slices"
	"testing"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/linktest"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestSQLServerURLs(t *testing.T) {
	for text, want := range map[string]string{
		`//a;DatabaseName = d ;password={p;}}q};`:                                   `a:1433/ d u p;}q checks a`,
		`//a\inst;encrypt=false`:                                                    `a:0/inst  u p trusts a`,
		`//a\inst:99;trustServerCertificate=true;user=v`:                            `a:99/  v p trusts a`,
		`//;serverName=::1;portNumber=5;hostNameInCertificate=b`:                    `::1:5/  u p checks b`,
		`//a.example;hostNameInCertificate=*.b.example;encrypt=strict`:              `a.example:1433/  u p checks a.b.example`,
		`//a;integratedSecurity=true;authenticationScheme=NTLM;domain=D;username=w`: `a:1433/  D\w p checks a`,
	} {
		a, err := parseURL("jdbc:sqlserver:" + text)
		if err != nil {
			t.Fatal(err)
		}
		user, password := slices.Max([]string{a.take("user"), "u"}), slices.Max([]string{a.take("password"), "p"})
		c, err := sqlServerConfig(a, user, password)
		if err != nil {
			t.Fatal(err)
		}
		trust := map[bool]string{true: "trusts", false: "checks"}[c.TLSConfig.InsecureSkipVerify]
		got := fmt.Sprintf("%s:%d/%s %s %s %s %s %s", c.Host, c.Port, c.Instance, c.Database, c.User, c.Password, trust, c.TLSConfig.ServerName)
		if got != want || len(a.properties) > 0 {
			t.Errorf("%s gives %s, and leaves %v", text, got, a.properties)
		}
	}
}

func FuzzSQLServerURL(f *testing.F) {
	f.Add(`//a\b:1;password={p;}}q};encrypt=false`)
	f.Fuzz(func(t *testing.T, text string) {
		a, err := parseSQLServerURL(text)
		if err != nil {
			return
		}
		a.take("truststore") // which would be opened
		if c, err := sqlServerConfig(a, "u", "p"); err == nil && c.TLSConfig == nil {
			t.Errorf("%q has no TLS", text)
		}
	})
}

// wide returns ASCII text as UTF-16.
func wide(text string) (data []byte) {
	for _, c := range []byte(text) {
		data = append(data, c, 0)
	}
	return data
}

// standIn speaks just enough TDS to log in without TLS, and to answer every request with one row.
func standIn(t *testing.T, requests chan<- []byte) *linktest.Server {
	done := append([]byte{0xfd}, make([]byte, 12)...)
	columns := []struct{ name, kind, value string }{
		{"int", "\x26\x04", "\x04\x07\x00\x00\x00"},
		{"null", "\x26\x04", "\x00"},
		{"bit", "\x68\x01", "\x01\x01"},
		{"real", "\x6d\x04", "\x04\xcd\xcc\xcc\x3d"},
		{"decimal", "\x6a\x05\x09\x02", "\x05\x01\x96\x00\x00\x00"},
		{"money", "\x6e\x04", "\x04\xa8\x61\x00\x00"},
		{"text", "\xe7\x10\x00\x09\x04\xd0\x00\x34", "\x02\x00\xe9\x00"},
		{"id", "\x24\x10", "\x10\x01\x02\x03\x04\x05\x06\x07\x08\x09\x0a\x0b\x0c\x0d\x0e\x0f\x10"},
		{"datetime", "\x6f\x08", "\x08\xdf\x63\x00\x00\x01\x00\x00\x00"},
		{"offset", "\x2b\x00", "\x08\x00\x00\x00\x3a\xf9\x0a\x78\x00"},
		{"time", "\x29\x00", "\x03\x3d\x00\x00"},
	}
	metadata, row := []byte{0x81, byte(len(columns)), 0}, []byte{0xd1}
	for _, c := range columns {
		metadata = slices.Concat(metadata, make([]byte, 6), []byte(c.kind), []byte{byte(len(c.name))}, wide(c.name))
		row = append(row, c.value...)
	}
	return linktest.Serve(t, func(c net.Conn) {
		const prelogin, login = 0x12, 0x10
		header := make([]byte, 8)
		for {
			if _, err := io.ReadFull(c, header); err != nil {
				return
			}
			request := make([]byte, binary.BigEndian.Uint16(header[2:])-8)
			_, _ = io.ReadFull(c, request)
			reply := slices.Concat(metadata, row, done)
			switch header[0] {
			case prelogin:
				reply = []byte{1, 0, 6, 0, 1, 0xff, 2} // encryption is not supported
			case login:
				reply = append([]byte{0xad, 10, 0, 1, 0x74, 0, 0, 4, 0, 16, 0, 0, 0}, done...)
			default:
				requests <- request
			}
			_, _ = c.Write(slices.Concat(binary.BigEndian.AppendUint16([]byte{4, 1}, uint16(8+len(reply))), []byte{0, 0, 1, 0}, reply))
		}
	})
}

func TestSQLServerQuery(t *testing.T) {
	requests := make(chan []byte, 2)
	server := standIn(t, requests)
	query := func(properties string, visit func(*event.Object) error) error {
		db := plugintest.Start(t, plugintest.NewLoader(t, spec), `{"jdbc_user":"u","jdbc_connection_string":"jdbc:sqlserver://`+server.Address+properties+`"}`).Plugin.(*DB)
		values := []event.Value{event.Unix(0, 3e6), event.String("o'brien"), event.Time(time.Unix(0, 100))}
		return db.Query(t.Context(), db.Positional("SELECT ?, ?, ?"), values, visit)
	}
	if query("", func(*event.Object) error { return nil }) == nil {
		t.Error("by default, a server without TLS must be refused")
	}
	var got []byte
	err := query(";encrypt=false", func(row *event.Object) error {
		got = row.Value().AppendJSON(got)
		return nil
	})
	const want = `{"int":7,"null":null,"bit":true,"real":0.1,"decimal":1.50,"money":2.5000,"text":"é","id":"04030201-0605-0807-090A-0B0C0D0E0F10",` +
		`"datetime":"1969-12-31T23:00:00.003Z","offset":"1970-01-01T00:00:00.000Z","time":"00:01:01"}`
	if err != nil || string(got) != want {
		t.Fatalf("got %s, %v", got, err)
	}
	request := <-requests
	for _, part := range [][]byte{wide("SELECT @p1, @p2, @p3"), wide("@p3 datetime2"), []byte("1970-01-01T01:00:00.003"), wide("o'brien")} {
		if !bytes.Contains(request, part) {
			t.Errorf("the request lacks %q: %q", part, request)
		}
	}
}
