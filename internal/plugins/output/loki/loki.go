// Package loki is the output that pushes lines to Grafana Loki.
package loki

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"net/http"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/httpclient"
	"github.com/sluice/sluice/internal/text/pick"
	"github.com/sluice/sluice/plugin"
)

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineOutput("loki", doc, newOutput) }

// statusBlocked is how Loki answers while its operator blocks a tenant. It discards the entries.
const statusBlocked = 260

type output struct {
	*httpclient.Endpoint
	opts             Options
	tenant           pick.Choice
	labels, metadata labelSource
	guard            *guard
}

func newOutput(o Options, env *plugin.Env) (plugin.Output, error) {
	out := &output{
		Endpoint: o.connect(env), opts: o, guard: newGuard(o, env),
		tenant:   o.Choice(env, "tenant_id", o.Tenant),
		labels:   newLabelSource(o.Hash(env, "labels", o.Labels), o.IncludeFields, o.LabelsFrom),
		metadata: newLabelSource(o.Hash(env, "metadata", o.Metadata), o.MetadataFields, o.MetadataFrom),
	}
	out.metadata.namedLast = o.Accessors
	if o.LabelMap != "" {
		mapped, err := readLabelMap(string(o.LabelMap), env.Limits)
		if err != nil {
			env.Errorf(plugin.CodeInvalidOption, env.At("label_map"), "label_map: %v", err)
		}
		for _, field := range mapped {
			out.labels.fields = append(out.labels.fields, field)
			out.opts.OmitFields = append(out.opts.OmitFields, field.path)
		}
	}
	if len(o.Labels)+len(out.labels.fields)+len(o.LabelsFrom) == 0 && o.LineFormat == "message" {
		out.labels.allBut = o.MessageField
	}
	for i, tenant := range out.tenant {
		if err := checkTenant(o.Tenant[i]); err != nil && tenant.IsStatic() {
			env.Errorf(plugin.CodeInvalidOption, env.Within("tenant_id", o.Tenant[i]), "%v", err)
		}
	}
	if o.MessageField.IsZero() {
		env.Errorf(plugin.CodeInvalidOption, env.At("message_field"), "message_field is empty").Hintf("to send the whole event, set line_format to json")
	}
	if o.LineFormat != "message" && env.IsSet("message_field") {
		env.Warnf(plugin.CodeIgnored, env.At("message_field"), "message_field has no effect with the line_format %s", o.LineFormat)
	}
	return out, nil
}

// Policy leaves the deadline to request_timeout, since each tenant takes a request.
func (out *output) Policy() plugin.Policy {
	return plugin.Policy{Timeout: -1, MaxAttempts: out.opts.Retries, FirstBackoff: out.opts.MinDelay, MaxBackoff: out.opts.MaxDelay}
}

func (out *output) Close() error {
	out.guard.close()
	return out.Endpoint.Close()
}

func (out *output) Send(ctx context.Context, events []*event.Event, r *plugin.Results) error {
	b := &batch{out: out, now: time.Now(), byTenant: map[string]*push{}}
	for i, e := range events {
		if err := b.add(i, e); err != nil {
			r.Set(i, plugin.Rejected(err))
		}
	}
	for _, p := range b.pushes {
		if len(p.entries) > 1 && p.bytes > int(out.opts.BatchSize) {
			return plugin.ErrTooLarge
		}
	}
	for _, p := range b.pushes {
		header := http.Header{}
		if p.tenant != "" {
			header.Set("X-Scope-OrgID", p.tenant)
		}
		response, err := out.Post(ctx, header, p.body())
		if err != nil {
			return err // for the tenants that are left too, which would wait for the same timeout
		}
		out.settle(p, response, r)
	}
	return nil
}

// settle sets the outcome of each entry of a request.
func (out *output) settle(p *push, response *httpclient.Response, r *plugin.Results) {
	var reasons map[int]string
	if response.Status == http.StatusBadRequest && len(p.entries) > 1 {
		reasons = refused(string(response.Body), p.entries)
	}
	var outcome error
	if reasons == nil {
		outcome = out.outcome(response)
	}
	for _, e := range p.entries {
		if reason, ok := reasons[e.index]; ok {
			r.Set(e.index, plugin.Rejected(fmt.Errorf("%s refused the entry: %s", httpclient.Redact(out.opts.URL), reason)))
		} else {
			r.Set(e.index, outcome)
		}
	}
}

func (out *output) outcome(r *httpclient.Response) error {
	switch {
	case r.Status == statusBlocked:
		return r.Retry()
	case r.Status == http.StatusBadRequest && aboutEntries().Match(r.Body):
		return plugin.Divisible(r.Err())
	case !r.OK() && bytes.Contains(r.Body, []byte("message larger than max")): // between Loki's own parts
		return plugin.Divisible(r.Err())
	case r.Status == http.StatusForbidden && out.tenant.EventChooses():
		return plugin.Rejected(r.Err())
	}
	return r.Blameless()
}
