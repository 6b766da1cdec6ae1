// Package gelf is the output that sends events in the Graylog Extended Log Format.
package gelf

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/klauspost/compress/zlib"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/dial"
	"github.com/sluice/sluice/plugin"
)

// Options are the output's options.
type Options struct {
	Host           string                          `opt:"host,required" help:"The server."`
	Port           int                             `opt:"port" default:"12201" min:"1" max:"65535" help:"The server's port."`
	Protocol       string                          `opt:"protocol" default:"UDP" enum:"UDP,TCP" help:"The transport."`
	Chunksize      int                             `opt:"chunksize" default:"1420" min:"1" max:"65495" help:"Over UDP, the most bytes of a message in one datagram."`
	Sender         event.Template                  `opt:"sender" default:"%{host}" help:"The message's host."`
	Level          []event.Template                `opt:"level" default:"%{severity},INFO" help:"The level, as a name or a number from 0 to 7. The first whose fields exist counts."`
	ShortMessage   event.Path                      `opt:"short_message" default:"short_message" help:"The field that holds the short message. If it is missing or empty, message does."`
	FullMessage    event.Template                  `opt:"full_message" default:"%{message}" help:"The full message."`
	ShipMetadata   bool                            `opt:"ship_metadata" default:"true" help:"Send the event's other fields as additional fields."`
	ShipTags       bool                            `opt:"ship_tags" default:"true" help:"Send the tags as the additional field tags."`
	IgnoreMetadata []string                        `opt:"ignore_metadata" default:"@timestamp,@version,severity,host,source_host,source_path,short_message" help:"Fields that ship_metadata leaves out."`
	CustomFields   plugin.Map[string, event.Value] `opt:"custom_fields" help:"Fixed additional fields."`
	Encoder        plugin.Codec                    `opt:"encoder,advanced" help:"A codec that writes each whole message, in place of the options that make one."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineOutput("gelf", doc, newOutput) }

const maxChunks = 128

type output struct {
	Options
	*dial.Feed
	zlib *zlib.Writer // belongs to the attempt that holds the one connection
}

func newOutput(o Options, env *plugin.Env) (plugin.Output, error) {
	env.Sets()
	dialer := &dial.Dialer{Network: strings.ToLower(o.Protocol), Addresses: dial.Addresses(env, "host", o.Port, o.Host)}
	// Some receivers know only the header of zlib's default level.
	return &output{Options: o, Feed: dial.NewFeed(dialer), zlib: zlib.NewWriter(nil)}, nil
}

func (o *output) Send(ctx context.Context, events []*event.Event, r *plugin.Results) error {
	encode := (&writer{Options: &o.Options}).append
	if o.Encoder != nil {
		encode = o.Encoder.Encode
	}
	if o.Protocol == "TCP" {
		return o.SendStream(ctx, func(dst []byte, e *event.Event) ([]byte, error) {
			dst, err := encode(dst, e)
			return append(dst, 0), err
		}, events, r)
	}
	var text []byte
	var packed bytes.Buffer
	return o.SendDatagrams(ctx, func(e *event.Event) (_ [][]byte, err error) {
		if text, err = encode(text[:0], e); err != nil {
			return nil, err
		}
		if err := o.compress(&packed, text); err != nil {
			return nil, err
		}
		return chunks(packed.Bytes(), o.Chunksize)
	}, events, r)
}

func (o *output) compress(dst *bytes.Buffer, text []byte) error {
	dst.Reset()
	o.zlib.Reset(dst)
	if _, err := o.zlib.Write(text); err != nil {
		return err
	}
	return o.zlib.Close()
}

// chunks returns the datagrams that carry a message.
func chunks(message []byte, size int) (datagrams [][]byte, err error) {
	count := (len(message) + size - 1) / size
	if count == 1 {
		return [][]byte{message}, nil
	}
	if count > maxChunks {
		return nil, fmt.Errorf("the message needs %d chunks, and GELF allows %d; raise chunksize or use TCP", count, maxChunks)
	}
	head := binary.BigEndian.AppendUint64([]byte{0x1e, 0x0f}, rand.Uint64())
	for part := range slices.Chunk(message, size) {
		datagrams = append(datagrams, slices.Concat(head, []byte{byte(len(datagrams)), byte(count)}, part))
	}
	return datagrams, nil
}
