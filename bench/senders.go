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
