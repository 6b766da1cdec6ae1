//go:build unix

package main

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"time"
)

const (
	// Filebeat's defaults: the events of a window, the windows in flight, and the zlib level.
	beatsWindow, beatsPipelining, beatsLevel = 2048, 2, 3
	// beatsPace is the time between the stamps of two events: 20,000 a second.
	beatsPace = 50 * time.Microsecond

	// Each of the open connections sends a burst of lines.
	openConnections, burstLines = 1000, 100

	tcpInput   = `tcp { host => "127.0.0.1" port => "${PORT}" }`
	beatsInput = `beats { host => "127.0.0.1" port => "${PORT}" }`
)

// inputs times parse from each input beside stdin.
func (b *bench) inputs() error {
	contenders := []contender{b.timed("stdin", b.job("parse"))}
	add := func(name, input string, send func(dial func() (net.Conn, error)) error) {
		contenders = append(contenders, contender{name, func() (sample, error) { return b.serve(input, b.lines, send) }})
	}
	add("file", fmt.Sprintf(`file { path => %q start_position => "beginning" }`, b.input), func(func() (net.Conn, error)) error { return nil })
	add("tcp", tcpInput, sendFile(b.input))
	for _, level := range []int{0, beatsLevel} {
		recording := b.path(fmt.Sprint("beats-", level))
		sizes, err := recordBeats(recording, b.input, b.lines, level)
		if err != nil {
			return err
		}
		add(fmt.Sprint("beats, compression level ", level), beatsInput, sendWindows(recording, sizes))
	}
	for _, c := range [][2]string{{"forward", ""}, {"gelf", "use_tcp => true use_udp => false"}, {"syslog", ""}} {
		recording := b.path("sent-" + c[0])
		if err := create(recording, func(w io.Writer) error { return b.recordSender(w, c[0]) }); err != nil {
			return err
		}
		add(c[0], fmt.Sprintf(`%s { host => "127.0.0.1" port => "${PORT}" %s }`, c[0], c[1]), sendFile(recording))
	}
	_, err := b.table("Inputs", contenders...)
	return err
}

// connections weighs open connections.
func (b *bench) connections() error {
	lines, window := b.path("burst.log"), b.path("burst.beats")
	if err := writeInput(lines, b.input, burstLines); err != nil {
		return err
	}
	if _, err := recordBeats(window, lines, burstLines, beatsLevel); err != nil {
		return err
	}
	for _, c := range [][3]string{{"tcp", tcpInput, lines}, {"beats", beatsInput, window}} {
		burst, err := os.ReadFile(c[2])
		if err != nil {
			return err
		}
		s, err := b.serve(c[1], openConnections*burstLines, func(dial func() (net.Conn, error)) (err error) {
			conns := make([]net.Conn, openConnections)
			for i := 0; i < len(conns) && err == nil; i++ {
				conns[i], err = dial()
			}
			for i := 0; i < len(conns) && err == nil; i++ {
				_, err = conns[i].Write(burst)
			}
			return err
		})
		if err != nil {
			return err
		}
		fmt.Printf("%s peaks at %d MiB, as %d open connections each send %d lines at once.\n", c[0], s.peakBytes>>20, openConnections, burstLines)
	}
	return nil
}

// serve runs parse with the given input until that many events are out. The connections that send
// dials stay open until then.
func (b *bench) serve(input string, events int, send func(dial func() (net.Conn, error)) error) (sample, error) {
	parse, err := pipelines.ReadFile("pipelines/parse.conf")
	if err != nil {
		return sample{}, err
	}
	config := b.path("served.conf")
	address, err := freeAddress()
	if err = errors.Join(err, b.clean(),
		os.WriteFile(config, []byte(strings.Replace(string(parse), "stdin { }", input, 1)), 0o644)); err != nil {
		return sample{}, err
	}
	cmd := b.command(config)
	cmd.Env = append(cmd.Env, fmt.Sprint("PORT=", address.Port))
	var conns []net.Conn
	dial := func() (net.Conn, error) {
		c, err := net.Dial("tcp", address.String())
		for start := time.Now(); err != nil && time.Since(start) < 10*time.Second; {
			time.Sleep(time.Millisecond)
			c, err = net.Dial("tcp", address.String())
		}
		if err == nil {
			conns = append(conns, c)
		}
		return c, err
	}
	s, err := b.execute(cmd, events, func() (time.Time, error) {
		if err := send(dial); err != nil {
			return time.Time{}, err
		}
		return awaitLines(b.path("out.json"), events)
	})
	for _, c := range conns {
		c.Close()
	}
	return s, err
}

func freeAddress() (*net.TCPAddr, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	return l.Addr().(*net.TCPAddr), l.Close()
}

// recordBeats writes Lumberjack windows of the source's lines, so that sending them costs little,
// and returns the size of each. An event has a time, @metadata and the message.
func recordBeats(path, source string, lines, level int) (sizes []int64, err error) {
	f, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	var frames, packed bytes.Buffer
	at := time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC)
	out, count, u32 := bufio.NewWriter(f), 0, binary.BigEndian.AppendUint32
	err = eachLine(source, func(line []byte) bool {
		message, _ := json.Marshal(string(line)) // a string always has a form
		object := fmt.Appendf(nil, `{"@timestamp":%q,"@metadata":{"beat":"filebeat","type":"_doc","version":"8.12.0"},"message":%s}`,
			at.Format("2006-01-02T15:04:05.000Z"), message)
		count, lines, at = count+1, lines-1, at.Add(beatsPace)
		frames.Write(append(u32(u32([]byte("2J"), uint32(count)), uint32(len(object))), object...))
		if count < beatsWindow && lines > 0 {
			return true
		}
		head, body := u32([]byte("2W"), uint32(count)), &frames
		if level > 0 {
			w, _ := zlib.NewWriterLevel(&packed, level) // the level is valid, and memory takes every write
			_, _ = frames.WriteTo(w)
			w.Close()
			head, body = u32(append(head, "2C"...), uint32(packed.Len())), &packed
		}
		n, _ := io.Copy(out, io.MultiReader(bytes.NewReader(head), body)) // Flush reports it
		sizes, count = append(sizes, n), 0
		return lines > 0
	})
	return sizes, errors.Join(err, out.Flush(), f.Close())
}

// sendWindows sends a recording, and waits for acknowledgements as Filebeat does.
func sendWindows(recording string, sizes []int64) func(dial func() (net.Conn, error)) error {
	return func(dial func() (net.Conn, error)) error {
		f, err := os.Open(recording)
		if err != nil {
			return err
		}
		defer f.Close()
		c, err := dial()
		for i := 0; i < len(sizes)+beatsPipelining && err == nil; i++ {
			for ack := make([]byte, 6); i >= beatsPipelining && err == nil && binary.BigEndian.Uint32(ack[2:]) == 0; {
				_, err = io.ReadFull(c, ack)
			}
			if i < len(sizes) && err == nil {
				_, err = io.CopyN(c, f, sizes[i])
			}
		}
		return err
	}
}
