// Package sharded is the output that spreads events over other outputs.
package sharded

import (
	_ "embed"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/delivery/shard"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

// Options are the output's options.
type Options struct {
	Strategy    string         `opt:"strategy" default:"round_robin" enum:"round_robin,random,least_loaded,failover,hash" help:"How a shard is chosen: in turn or at random by weight, by fewest batches in flight, the first healthy one, or by key."`
	Key         event.Template `opt:"key" help:"For hash: events for which this template gives the same text go to the same shard."`
	OnUnhealthy string         `opt:"on_unhealthy" default:"remap" enum:"remap,wait" help:"For hash: whether the keys of an unhealthy shard go elsewhere, or wait for it."`
	Active      int            `opt:"active" min:"1" help:"How many shards take events; by default all. The others are spares."`
	Select      string         `opt:"select" default:"ordered" enum:"ordered,spread" help:"Which shards are active: the first written, or a choice made from node.name, so that a fleet uses them all."`
	Timeout     time.Duration  `opt:"timeout" default:"30s" help:"The deadline of one attempt on a shard, unless the shard's own is shorter."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec {
	return plugin.DefineOutput("sharded", doc, newOutput).With(plugin.Forgets)
}

func newOutput(o Options, env *plugin.Env) (plugin.Output, error) {
	env.Sets()
	env.Reads("key", o.Key.Fields()...)
	var shards []shard.Shard
	for _, in := range load.SiteOf(env).Shards {
		if in.Output != nil {
			shards = append(shards, shard.Shard{ID: in.ID, Output: in.Output, Retries: in.Retries, Weight: in.Vertex.Weight})
		}
	}
	// The graph's own check reports an empty list, and a shard that is no output.
	if !o.check(env) || len(shards) == 0 || len(shards) < len(load.SiteOf(env).Shards) {
		return shard.New(nil, shard.Options{}), nil
	}
	options := shard.Options{
		Strategy: shard.Strategy(o.Strategy), Key: o.Key, KeepAffinity: o.OnUnhealthy == "wait", Active: o.Active, Log: env.Log,
	}
	if o.Select == "spread" {
		options.SpreadBy = env.NodeName
	}
	if env.IsSet("timeout") {
		options.Timeout = o.Timeout
	}
	return shard.New(shards, options), nil
}

// check reports the options that contradict each other, and whether there were none.
func (o Options) check(env *plugin.Env) bool {
	start := len(*env.Problems)
	invalid := func(option, hint, format string, args ...any) {
		env.Errorf(plugin.CodeInvalidOption, env.At(option), format, args...).Hintf("%s", hint)
	}
	count, hash := len(load.SiteOf(env).Shards), o.Strategy == "hash"
	if o.Active > count && count > 0 {
		invalid("active", "lower it, or add shards", "active is %d, which is more than the number of shards, %d", o.Active, count)
	}
	if o.Timeout <= 0 {
		invalid("timeout", "write, for example, 30s", "timeout must be more than 0")
	}
	switch {
	case hash && o.Key.String() == "":
		env.Errorf(plugin.CodeMissingOption, env.At("strategy"), "the strategy hash needs a key").Hintf(`add, for example, key: "%%{[user][id]}"`)
	case hash && o.Key.Err() != nil:
		invalid("key", `write a field as "%{[user][id]}"`, "key: %v", o.Key.Err())
	case hash && o.Key.IsStatic():
		invalid("key", `write a field as "%{`+o.Key.String()+`}"`, "the key %q names no field, so every event would go to one shard", o.Key.String())
	case !hash && env.IsSet("key"):
		invalid("key", "set strategy to hash, or remove the key", "key is only for the strategy hash, and this one is %s", o.Strategy)
	case !hash && o.OnUnhealthy == "wait":
		invalid("on_unhealthy", "set strategy to hash, or remove it", "on_unhealthy is only for the strategy hash, and this one is %s", o.Strategy)
	}
	spares := o.Active > 0 && o.Active < count
	switch {
	case o.Strategy == "failover" && o.Select == "spread":
		invalid("select", "for one active shard that differs from node to node, use round_robin with active: 1", "failover takes the shards in written order, so they cannot be spread")
	case o.Strategy == "failover" && o.Active > 1:
		env.Warnf(plugin.CodeIgnored, env.At("active"), "active has no effect, since failover uses one shard at a time")
	case hash && spares && o.Select == "spread":
		env.Warnf(plugin.CodeSuspicious, env.At("select"), "nodes have different active shards, so they will send the same key to different ones")
	case hash && spares && o.OnUnhealthy == "wait":
		env.Warnf(plugin.CodeSuspicious, env.At("active"), "the spares are never used, since keys wait for their own shard")
	}
	return (*env.Problems)[start:].Errors() == 0
}
