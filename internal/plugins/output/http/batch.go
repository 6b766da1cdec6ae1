package http

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/headroom"
	"github.com/sluice/sluice/plugin"
)

// eventsMark stands for the batch in an envelope.
const eventsMark = "%{events}"

// frame is the text before, between and after the events of a batch.
type frame struct{ before, between, after string }

func newFrame(o Options, env *plugin.Env) frame {
	f := frame{between: o.Separator}
	switch o.Format {
	case "json_batch":
		f = frame{"[", ",", "]"}
	case "ndjson":
		f = frame{"", "\n", "\n"}
	}
	if o.Envelope.IsNull() {
		return f
	}
	text, isText := o.Envelope.Str()
	if !isText {
		text = strings.ReplaceAll(string(o.Envelope.AppendJSON(nil)), `"`+eventsMark+`"`, eventsMark)
	}
	before, after, found := strings.Cut(text, eventsMark)
	switch {
	case !found || strings.Contains(before+after, "%{"):
		env.Errorf(plugin.CodeInvalidOption, env.At("envelope"), "an envelope holds %s once, and no other template", eventsMark)
	case !isText && o.Format != "json_batch":
		env.Errorf(plugin.CodeInvalidOption, env.At("envelope"), "an envelope that is a hash needs the format json_batch").Hintf("write it as text")
	case o.Format == "json_batch" && !json.Valid([]byte(before+`[{"":0}]`+after)):
		env.Errorf(plugin.CodeInvalidOption, env.At("envelope"), "the envelope is not JSON with %s as a whole value", eventsMark).
			Hintf(`write it as in { "records" => "%s" }`, eventsMark)
	}
	return frame{before + f.before, f.between, f.after + after}
}

// batch is the events that have one URL and the same headers.
type batch struct {
	url    string
	header http.Header
	events []int
}

func (out *output) sendBatches(ctx context.Context, events []*event.Event, r *plugin.Results) error {
	batches := out.divide(events, r)
	if len(batches) == 1 {
		return out.sendBatch(ctx, batches[0], events, r)
	}
	for _, b := range batches {
		err := out.sendBatch(ctx, b, events, r)
		for _, i := range b.events {
			r.Set(i, r.Outcome(i, err))
		}
	}
	return nil
}

func (out *output) divide(events []*event.Event, r *plugin.Results) []*batch {
	if out.opts.Format == "json_batch" || out.opts.URL.IsStatic() && out.headers.IsStatic() {
		// Neither reads an event, so neither can fail.
		url, _ := out.url.Text(nil)
		header, _ := out.headers.For(nil)
		all := make([]int, len(events))
		for i := range all {
			all[i] = i
		}
		return []*batch{{url, header, all}}
	}
	var batches []*batch
	byKey := map[string]*batch{}
	var key []byte
	for i, e := range events {
		url, err := out.url.Text(e)
		if err == nil {
			key, err = out.headers.AppendKey(append(key[:0], url...), e)
		}
		if err != nil {
			r.Set(i, plugin.Rejected(err))
			continue
		}
		b := byKey[string(key)]
		if b == nil {
			header, _ := out.headers.For(e) // the key has shown that it can be filled in
			b = &batch{url: url, header: header}
			byKey[string(key)] = b
			batches = append(batches, b)
		}
		b.events = append(b.events, i)
	}
	return batches
}

// These bound the room that a body gets on the evidence of the one before it.
const maxExpectedEvent, maxExpectedBytes = 16 << 10, 8 << 20

func (out *output) sendBatch(ctx context.Context, b *batch, events []*event.Event, r *plugin.Results) error {
	// The buffer is not reused, since a server may answer before it has read all of it.
	expected := min(int(out.eventBytes.Load())*len(b.events), maxExpectedBytes)
	body := append(make([]byte, 0, expected+expected/8+1024), out.frame.before...)
	if len(b.events) == 1 {
		body = headroom.Grow(body, events[b.events[0]])
	}
	written := 0
	for _, i := range b.events {
		more, err := out.body.append(body, events[i])
		if err != nil {
			r.Set(i, plugin.Rejected(err))
			continue
		}
		body = append(more, out.frame.between...)
		written++
	}
	if written == 0 {
		return nil
	}
	out.eventBytes.Store(int32(min(len(body)/written, maxExpectedEvent)))
	body = append(body[:len(body)-len(out.frame.between)], out.frame.after...)
	return out.request(ctx, b.url, b.header, body)
}
