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
	"syscall"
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

// inputs times parse from each input beside stdin, and then weighs open connections.
func (b *bench) inputs() error {
	file := fmt.Sprintf(`file { path => %q start_position => "beginning" }`, b.input)
	names := []string{"stdin", "file", "tcp", "beats", "beats, zlib", "forward", "gelf", "syslog"}
	measurements := []func() (sample, error){
		b.timed(b.job("parse")),
		func() (sample, error) {
			return b.serve(file, b.lines, func(func() (net.Conn, error)) error { return nil })
		},
		func() (sample, error) { return b.serve(tcpInput, b.lines, sendFile(b.input)) },
	}
	for _, level := range []int{0, beatsLevel} {
		recording := b.path(fmt.Sprint("beats-", level))
		sizes, err := recordBeats(recording, b.input, b.lines, level)
		if err != nil {
			return err
		}
		measurements = append(measurements, func() (sample, error) { return b.serve(beatsInput, b.lines, sendWindows(recording, sizes)) })
	}
	for _, c := range [][2]string{{"forward", ""}, {"gelf", "use_tcp => true use_udp => false"}, {"syslog", ""}} {
		recording := b.path("sent-" + c[0])
		if err := create(recording, func(w io.Writer) error { return b.recordSender(w, c[0]) }); err != nil {
			return err
		}
		input := fmt.Sprintf(`%s { host => "127.0.0.1" port => "${PORT}" %s }`, c[0], c[1])
		measurements = append(measurements, func() (sample, error) { return b.serve(input, b.lines, sendFile(recording)) })
	}
	results, err := b.medians(measurements...)
	if err != nil {
		return err
	}
	for i, s := range results {
		fmt.Printf("inputs %-11s %s  (%.0f%% of stdin per CPU-second, %.0f%% per second)\n",
			names[i], s, 100*s.perCPUSecond()/results[0].perCPUSecond(), 100*s.perSecond()/results[0].perSecond())
	}
	return b.connections()
}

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
		fmt.Printf("inputs %-11s %d MiB at the peak, as %d open connections each send %d lines at once\n", c[0], s.peakBytes>>20, openConnections, burstLines)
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
	var log bytes.Buffer
	cmd, start := b.command(config), time.Now()
	cmd.Env, cmd.Stderr = append(cmd.Env, fmt.Sprint("PORT=", address.Port)), &log
	if err := cmd.Start(); err != nil {
		return sample{}, err
	}
	var conns []net.Conn
	err = send(func() (net.Conn, error) {
		c, err := net.Dial("tcp", address.String())
		for ; err != nil && time.Since(start) < 10*time.Second; c, err = net.Dial("tcp", address.String()) {
			time.Sleep(time.Millisecond)
		}
		if err == nil {
			conns = append(conns, c)
		}
		return c, err
	})
	var end time.Time
	if err == nil {
		end, err = awaitLines(b.path("out.json"), events)
	}
	err = errors.Join(err, cmd.Process.Signal(syscall.SIGTERM), cmd.Wait())
	for _, c := range conns {
		c.Close()
	}
	if err != nil {
		return sample{}, fmt.Errorf("%s: %w\n%s", input, err, &log)
	}
	return sampleOf(cmd.ProcessState, events, end.Sub(start)), nil
}

func freeAddress() (*net.TCPAddr, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	return l.Addr().(*net.TCPAddr), l.Close()
}

// awaitLines returns when the last of the wanted lines was written. It counts only while the file
// is quiet, which leaves the CPUs to Sluice.
func awaitLines(path string, want int) (time.Time, error) {
	out := lineCounter{path: path}
	for written := time.Now(); ; {
		time.Sleep(100 * time.Millisecond)
		if info, err := os.Stat(path); err == nil {
			written = info.ModTime()
		}
		if time.Since(written) < 100*time.Millisecond {
			continue
		}
		if got, err := out.count(); err != nil || got == want {
			return written, err
		} else if got > want || time.Since(written) > 20*time.Second {
			return written, fmt.Errorf("sluice wrote %d events, not %d", got, want)
		}
	}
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
