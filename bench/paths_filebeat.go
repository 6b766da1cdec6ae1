//go:build unix

package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/zlib"

	"github.com/sluice/sluice/event"
)

// filebeatWindow is the most events that Filebeat's memory queue hands over at once by default.
const filebeatWindow = 1600

// filebeat wraps lines as Filebeat 8 does with its stock config, which has add_host_metadata.
type filebeat struct {
	random *rand.Rand
	at     time.Time
	offset int
}

// object joins the members. Filebeat keeps them in Go maps, so each object starts at a random one.
func (f *filebeat) object(members ...string) string {
	first := f.random.IntN(len(members))
	return "{" + strings.Join(slices.Concat(members[first:], members[:first]), ",") + "}"
}

func (f *filebeat) wrap(line []byte) string {
	system := f.object(`"type":"linux"`, `"platform":"ubuntu"`, `"version":"22.04.4 LTS (Jammy Jellyfish)"`, `"family":"debian"`,
		`"name":"Ubuntu"`, `"kernel":"5.15.0-105-generic"`, `"codename":"jammy"`)
	host := f.object(`"name":"web-07"`, `"hostname":"web-07"`, `"architecture":"x86_64"`, `"os":`+system, `"id":"5c1f0e7ab2d94c68a3e5719d04b6f8c2"`,
		`"containerized":false`, `"ip":["10.20.4.17","fe80::5054:ff:fe3a:91c7"]`, `"mac":["52-54-00-3A-91-C7"]`)
	agent := f.object(`"ephemeral_id":"0b9e6f52-7c3d-4e1a-9a48-d2f1c6b07e35"`, `"id":"e47a1d90-35b8-4f6c-8d02-7b9c5a3e1f64"`,
		`"name":"web-07"`, `"type":"filebeat"`, `"version":"8.15.0"`)
	file := f.object(`"path":"/var/log/apache2/access.log"`, `"device_id":"64769"`, `"inode":"1312847"`)
	fields := f.object(`"log":`+f.object(fmt.Sprint(`"offset":`, f.offset), `"file":`+file),
		`"message":`+string(event.AppendJSONString(nil, string(line))),
		`"input":{"type":"filestream"}`, `"ecs":{"version":"8.0.0"}`, `"host":`+host, `"agent":`+agent)
	f.at = f.at.Add(beatsPace)
	f.offset += len(line) + 1
	return fmt.Sprintf(`{"@timestamp":%q,"@metadata":{"beat":"filebeat","type":"_doc","version":"8.15.0"},%s`,
		f.at.Format("2006-01-02T15:04:05.000Z"), fields[1:])
}

// writeEnvelopes writes the first lines of the source as Filebeat's events, one on each line.
func writeEnvelopes(path, source string, lines int) error {
	f := filebeat{random: rand.New(rand.NewPCG(3, 4)), at: time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC)}
	return create(path, func(w io.Writer) error {
		return eachLine(source, func(line []byte) bool {
			fmt.Fprintln(w, f.wrap(line))
			lines--
			return lines > 0
		})
	})
}

// recordFilebeat writes the envelopes as Filebeat's compressed windows, and returns the size of each.
func recordFilebeat(path, envelopes string, events int) (sizes []int64, err error) {
	var packed bytes.Buffer
	packer, _ := zlib.NewWriterLevel(&packed, beatsLevel) // the level is valid, and memory takes every write
	count, u32 := 0, binary.BigEndian.AppendUint32
	err = create(path, func(w io.Writer) error {
		return eachLine(envelopes, func(object []byte) bool {
			count++
			events--
			_, _ = packer.Write(append(u32(u32([]byte("2J"), uint32(count)), uint32(len(object))), object...))
			if count < filebeatWindow && events > 0 {
				return true
			}
			packer.Close()
			head := u32(append(u32([]byte("2W"), uint32(count)), "2C"...), uint32(packed.Len()))
			n, _ := w.Write(append(head, packed.Bytes()...))
			sizes = append(sizes, int64(n))
			count = 0
			packed.Reset()
			packer.Reset(&packed)
			return true
		})
	})
	return sizes, err
}
