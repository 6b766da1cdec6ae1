//go:build unix

package main

import (
	"fmt"
	"io"
	"net"
	"os"

	"github.com/tinylib/msgp/msgp"

	"github.com/sluice/sluice/event"
)

// senders times parse from the inputs whose senders wrap each line, over TCP, beside stdin.
func (b *bench) senders() error {
	names := []string{"stdin", "forward", "gelf", "syslog"}
	measurements := []func() (sample, error){b.timed(b.job("parse"))}
	for _, name := range names[1:] {
		recording, options := b.path("sent-"+name), ""
		if name == "gelf" {
			options = "use_tcp => true use_udp => false"
		}
		if err := create(recording, func(w io.Writer) error { return b.recordSender(w, name) }); err != nil {
			return err
		}
		input := fmt.Sprintf(`%s { host => "127.0.0.1" port => "${PORT}" %s }`, name, options)
		measurements = append(measurements, func() (sample, error) { return b.serve(input, b.lines, sendFile(recording)) })
	}
	results, err := b.medians(measurements...)
	for i, s := range results {
		fmt.Printf("senders %-8s %s  (%.0f%% of stdin per CPU-second)\n", names[i], s, 100*s.perCPUSecond()/results[0].perCPUSecond())
	}
	return err
}

// recordSender writes the input as the protocol carries it.
func (b *bench) recordSender(w io.Writer, protocol string) error {
	return eachLine(b.input, func(line []byte) bool {
		var wire []byte
		switch protocol {
		case "forward":
			wire = msgp.AppendInt(msgp.AppendString(msgp.AppendArrayHeader(wire, 3), "web"), 1700000000)
			wire = msgp.AppendStringFromBytes(msgp.AppendString(msgp.AppendMapHeader(wire, 1), "message"), line)
		case "gelf":
			wire = append(wire, `{"version":"1.1","host":"web","timestamp":1700000000.25,"_app":"httpd","short_message":`...)
			wire = append(event.AppendJSONString(wire, string(line)), "}\x00"...)
		case "syslog":
			wire = fmt.Appendf(wire, "<134>Mar  1 10:00:00 web httpd[42]: %s\n", line)
		}
		_, err := w.Write(wire)
		return err == nil
	})
}

func sendFile(path string) func(dial func() (net.Conn, error)) error {
	return func(dial func() (net.Conn, error)) error {
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		defer f.Close()
		c, err := dial()
		if err == nil {
			_, err = io.Copy(c, f)
		}
		return err
	}
}
