// Package sample is how an input reads sample lines in a trial, with no socket or file. An input
// that does more than apply its codec returns a *Decoder from load.Hooks.Decoder.
package sample

import (
	"net/netip"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/plugin"
)

// Source is a made-up place that sample lines come from.
type Source struct {
	Sender netip.Addr
	// Other asks for another value of each further fact that the input makes up, such as a file's
	// path. Two trials that differ in it show which fields depend on the source.
	Other bool
}

// Pick returns the usual or the other value of a fact.
func (s Source) Pick(usual, other string) string {
	if s.Other {
		return other
	}
	return usual
}

// Decoder reads sample lines as an input reads what it receives.
type Decoder struct {
	// Decoder is given one whole line a call, without its ending. See Lines and Messages.
	plugin.Decoder
	// Parses says that the input makes more of a line than its codec does.
	Parses bool
	// RoutineTag, unless it is empty, is a tag that the input gives to all its events. A config's
	// test need not name it.
	RoutineTag string
	// Describe, if set, adds what the input knows about the source. It runs before type, tags and
	// add_field, or after them if Late is set. A trial without a source does not call it.
	Describe func(events []*event.Event, from Source)
	Late     bool
	// Annotate, if set, runs last, in place of the input's own plugin.Annotator.
	Annotate func(events []*event.Event)
}

// Records is the Decoder of an input that receives Fluent Bit's records over a network.
func Records(d plugin.Decoder, network string) *Decoder {
	if wrapper, ok := d.(interface{ Unwrap() plugin.Decoder }); ok {
		record.TellPeer(wrapper.Unwrap(), network, netip.MustParseAddrPort("127.0.0.1:49152"))
	}
	return &Decoder{Decoder: d}
}

// Lines gives whole lines to a codec's decoder that reads a stream.
func Lines(d plugin.Decoder) plugin.Decoder { return lines{d} }

type lines struct{ plugin.Decoder }

func (l lines) Unwrap() plugin.Decoder { return l.Decoder }

func (l lines) Decode(b *event.Batch, line string) {
	held, mark := l.Held(), b.Mark()
	l.Decoder.Decode(b, line)
	blank := line == "" && b.Mark() == mark
	if blank || l.Held() > held && !strings.HasSuffix(line, "\n") {
		l.Decoder.Decode(b, "\n") // the codec finds its own lines
	}
}

// Messages gives each line to a codec's decoder as one whole message.
func Messages(d plugin.Decoder) plugin.Decoder { return messages{d} }

type messages struct{ plugin.Decoder }

func (m messages) Unwrap() plugin.Decoder { return m.Decoder }

func (m messages) Decode(b *event.Batch, line string) {
	m.Decoder.Decode(b, line)
	m.Flush(b)
}
