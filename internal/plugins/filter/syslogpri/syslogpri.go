// Package syslogpri is the filter that splits a syslog priority into facility and severity.
package syslogpri

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	Field          event.Path `opt:"syslog_pri_field_name" help:"The field that holds the priority: by default syslog_pri, or with ECS [log][syslog][priority]."`
	UseLabels      bool       `opt:"use_labels" default:"true" help:"Set the names as well as the codes."`
	FacilityLabels []string   `opt:"facility_labels" default:"kernel,user-level,mail,daemon,security/authorization,syslogd,line printer,network news,uucp,clock,security/authorization,ftp,ntp,log audit,log alert,clock,local0,local1,local2,local3,local4,local5,local6,local7" help:"The names of the facilities, from 0 up."`
	SeverityLabels []string   `opt:"severity_labels" default:"emergency,alert,critical,error,warning,notice,informational,debug" help:"The names of the severities, from 0 up."`
}

const (
	failureTag = "_syslogpriparsefailure"
	userNotice = 13 // the priority of a message without one
)

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec {
	return plugin.DefineFilter("syslog_pri", doc, newFilter).With(plugin.Pure | plugin.Forgets)
}

type filter struct {
	Options
	facilityCode, severityCode, facility, severity event.Path
}

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	field := func(legacy, ecs string) event.Path { return event.MustPath(env.Pick(legacy, "[log][syslog]"+ecs)) }
	if o.Field.IsZero() {
		o.Field = field("syslog_pri", "[priority]")
	}
	f := &filter{
		o, field("syslog_facility_code", "[facility][code]"), field("syslog_severity_code", "[severity][code]"),
		field("syslog_facility", "[facility][name]"), field("syslog_severity", "[severity][name]"),
	}
	env.Sets(f.facilityCode, f.severityCode, f.facility, f.severity)
	return f, nil
}

func (f *filter) Process(_ context.Context, b *plugin.Batch) error {
	for e := range b.All() {
		if err := f.apply(b, e); err != nil {
			b.Fail(e, err, plugin.FilterFailureTag)
		} else {
			b.Matched(e)
		}
	}
	return nil
}

func priorityOf(v event.Value) (int64, error) {
	if v.IsNull() || event.Equal(v, event.Bool(false)) {
		return userNotice, nil
	}
	if v.Kind() == event.KindArray {
		if len(v.Items()) == 0 {
			return 0, nil
		}
		v = v.Items()[0]
	}
	switch v.Kind() {
	case event.KindString, event.KindNull:
		v = event.ToInt(v.Text())
	case event.KindFloat, event.KindDecimal:
		v = event.Int(int64(v.Float()))
	}
	if n, ok := v.Int(); ok {
		return n, nil
	}
	return 0, fmt.Errorf("%.40s is not a priority", v)
}

func (f *filter) apply(b *plugin.Batch, e *event.Event) error {
	v, _ := e.Get(f.Field)
	priority, err := priorityOf(v)
	if err != nil {
		return err
	}
	facility, severity := priority>>3, priority&7
	if err := cmp.Or(e.Set(f.severityCode, event.Int(severity)), e.Set(f.facilityCode, event.Int(facility))); err != nil || !f.UseLabels {
		return err
	}
	if facility >= int64(len(f.FacilityLabels)) {
		b.Fail(e, nil, failureTag)
		return nil
	}
	return cmp.Or(setLabel(e, f.facility, f.FacilityLabels, facility), setLabel(e, f.severity, f.SeverityLabels, severity))
}

// setLabel counts a negative code from the end, as Ruby does.
func setLabel(e *event.Event, field event.Path, labels []string, code int64) error {
	if code < 0 {
		code += int64(len(labels))
	}
	if code < 0 || code >= int64(len(labels)) {
		return nil
	}
	return e.Set(field, event.String(labels[code]))
}
