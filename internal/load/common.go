package load

import (
	"reflect"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
)

// commonOptions are the options that every plugin of a kind has, and that the engine carries out.
type commonOptions interface {
	// settle applies them to env, and returns those that change events.
	settle(env *Site) *Decorations
}

func commonType(kind plugin.Kind) reflect.Type {
	switch kind {
	case plugin.KindInput:
		return reflect.TypeFor[inputOptions]()
	case plugin.KindFilter:
		return reflect.TypeFor[filterOptions]()
	case plugin.KindOutput:
		return reflect.TypeFor[outputOptions]()
	case plugin.KindCodec:
		return reflect.TypeFor[pluginOptions]()
	}
	return reflect.TypeFor[noOptions]()
}

type noOptions struct{}

func (*noOptions) settle(*Site) *Decorations { return nil }

type pluginOptions struct {
	ID           string `opt:"id" help:"The name of this plugin in logs, metrics and graphs. In graph YAML it is the vertex's key."`
	ECS          string `opt:"ecs_compatibility" enum:"disabled,v1,v8" help:"Overrides pipeline.ecs_compatibility for this plugin."`
	EnableMetric bool   `opt:"enable_metric" ignored:"counters are touched once a batch and are always on"`
}

func (o *pluginOptions) settle(env *Site) *Decorations {
	if o.ECS != "" {
		env.ECSMode = o.ECS
	}
	return nil
}

type inputOptions struct {
	pluginOptions
	Type     string                                      `opt:"type" help:"Sets the field type, unless the event has one."`
	Tags     []event.Template                            `opt:"tags" help:"Tags to add to each event."`
	AddField plugin.Map[event.PathTemplate, event.Value] `opt:"add_field" help:"Fields to add to each event. Names and values may be templates."`
	Codec    struct{}                                    `opt:"codec" ignored:"this input makes events without a codec"`
}

func (o *inputOptions) settle(env *Site) *Decorations {
	o.pluginOptions.settle(env)
	d := Decorations{addField: compileAddField(env, o.AddField), addTag: o.Tags}
	if env.IsSet("type") {
		d.eventType = event.String(o.Type)
	}
	return d.orNil()
}

type filterOptions struct {
	pluginOptions
	AddField      plugin.Map[event.PathTemplate, event.Value] `opt:"add_field" help:"On success, fields to add. A field that exists becomes an array. Names and values may be templates."`
	RemoveField   []event.PathTemplate                        `opt:"remove_field" help:"On success, fields to remove, after add_field."`
	AddTag        event.Value                                 `opt:"add_tag" type:"list of template" help:"On success, tags to add, after remove_field."`
	RemoveTag     []event.Template                            `opt:"remove_tag" help:"On success, tags to remove, last of all."`
	PeriodicFlush bool                                        `opt:"periodic_flush" ignored:"filters that hold events always flush on their own timer"`
	Type          struct{}                                    `opt:"type" refused:"Logstash removed it; put the filter inside if [type] == \"...\" { }"`
	Tags          struct{}                                    `opt:"tags" refused:"Logstash removed it; use add_tag, or put the filter inside if \"...\" in [tags] { }"`
}

func (o *filterOptions) settle(env *Site) *Decorations {
	o.pluginOptions.settle(env)
	tags := o.AddTag
	if mapping := tags.Object(); mapping != nil {
		var values []event.Value
		for _, f := range mapping.Fields() {
			values = append(values, f.Value)
		}
		tags = event.Array(values...)
		env.Warnf(plugin.CodeSuspicious, env.At("add_tag"), "add_tag is given a mapping, so its values are the tags").
			Hintf("write a list: %s", tags)
	}
	d := Decorations{
		addField: compileAddField(env, o.AddField), removeField: o.RemoveField,
		addTag: compileTemplates(env, "add_tag", tags), removeTag: o.RemoveTag,
	}
	return d.orNil()
}

type outputOptions struct {
	pluginOptions
	MaxAttempts int           `opt:"max_attempts,advanced" min:"1" help:"Dead-letter an event after this many attempts. Default: never give up, unless one of the output's own options says to."`
	FirstWait   time.Duration `opt:"first_retry_wait,advanced" min:"0.001" help:"The wait before the first retry, which then doubles. Default: 100ms, or the output's own."`
	LongestWait time.Duration `opt:"longest_retry_wait,advanced" min:"0.001" help:"The longest wait between retries. Default: 30s, or the output's own."`
	Workers     struct{}      `opt:"workers" ignored:"as in Logstash; use pipeline.workers"`
	Codec       struct{}      `opt:"codec" ignored:"this output has a format of its own"`
	Type        struct{}      `opt:"type" refused:"Logstash removed it; put the output inside if [type] == \"...\" { }"`
	Tags        struct{}      `opt:"tags" refused:"Logstash removed it; put the output inside if \"...\" in [tags] { }"`
}

func (o *outputOptions) settle(env *Site) *Decorations {
	env.abilities.Retries = plugin.Policy{MaxAttempts: o.MaxAttempts, FirstBackoff: o.FirstWait, MaxBackoff: o.LongestWait}
	return o.pluginOptions.settle(env)
}
