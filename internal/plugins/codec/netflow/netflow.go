// Package netflow is the codec that reads NetFlow v5, NetFlow v9 and IPFIX.
package netflow

import (
	_ "embed"
	"encoding/base64"
	"errors"
	"log/slog"
	"maps"
	"net/netip"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/internal/textview"
	"github.com/sluice/sluice/plugin"
)

// Options are the codec's options.
type Options struct {
	Target             string        `opt:"target" default:"netflow" help:"The name of the top-level field that takes each flow."`
	Versions           []int         `opt:"versions" default:"5,9,10" help:"The versions to accept; 10 is IPFIX."`
	CacheTTL           time.Duration `opt:"cache_ttl" default:"4000" min:"1" help:"How long a template is used after it was last received."`
	CacheSavePath      plugin.File   `opt:"cache_save_path,state" help:"The folder in which templates are kept across restarts, in place of one under path.data. Give each codec its own."`
	IncludeFlowsetID   bool          `opt:"include_flowset_id" default:"false" help:"Add flowset_id to IPFIX events."`
	NetflowDefinitions plugin.File   `opt:"netflow_definitions" help:"A YAML file that adds or replaces NetFlow v9 fields."`
	IPFIXDefinitions   plugin.File   `opt:"ipfix_definitions" help:"A YAML file that adds or replaces IPFIX fields, by enterprise number."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineCodec("netflow", doc, newCodec) }

type codec struct {
	Options
	elements                        elements
	templates                       *templates
	log                             *slog.Logger
	malformed, ignored, untemplated notice.Limiter
}

func newCodec(o Options, env *plugin.Env) (plugin.Codec, error) {
	c := &codec{Options: o, elements: maps.Clone(builtIn()), log: env.Log}
	c.elements.define(env, "netflow_definitions", o.NetflowDefinitions, 9)
	c.elements.define(env, "ipfix_definitions", o.IPFIXDefinitions, 10)
	var err error
	c.templates, err = newTemplates(c, env)
	return c, err
}

func (c *codec) Encode(dst []byte, _ *event.Event) ([]byte, error) {
	return dst, errors.New("the netflow codec only reads")
}

// decoder takes each call's data for one packet, except that an IPFIX message, which states its
// length, may come in pieces.
type decoder struct {
	*codec
	sender netip.Addr
	held   []byte
	text   []byte // scratch
}

func (c *codec) NewDecoder() plugin.Decoder { return &decoder{codec: c} }

// SetSender implements framing.SenderAware.
func (d *decoder) SetSender(addr netip.Addr) { d.sender = addr }

func (d *decoder) Held() int { return len(d.held) }

func (d *decoder) Decode(b *event.Batch, data string) {
	defer d.templates.saveIfDue()
	if len(d.held) > 0 {
		d.held = append(d.held, data...)
		if data = textview.Of(d.held); unfinished(data) {
			return
		}
		d.held = nil
	}
	for data != "" {
		if unfinished(data) {
			d.held = []byte(data)
			return
		}
		size := len(data)
		if number(data[:2]) == 10 && number(data[2:4]) >= ipfixHeaderSize {
			size = int(number(data[2:4]))
		}
		if err := d.packet(b, data[:size]); err != nil {
			d.fail(b, data[:size], err)
		}
		b.Decoded(size)
		data = data[size:]
	}
}

func unfinished(data string) bool {
	return len(data) < 4 || number(data[:2]) == 10 && int(number(data[2:4])) > len(data)
}

func (d *decoder) Flush(b *event.Batch) {
	if len(d.held) > 0 {
		d.fail(b, textview.Of(d.held), errShort)
		d.held = nil
	}
}

func (d *decoder) fail(b *event.Batch, packet string, err error) {
	d.malformed.Warn(d.log, "cannot read a flow packet", "sender", d.sender, "error", err)
	e := b.New()
	e.Root().Set(&b.Arena, "message", event.String(base64.StdEncoding.EncodeToString([]byte(packet))))
	e.Tag("_netflowparsefailure")
}
