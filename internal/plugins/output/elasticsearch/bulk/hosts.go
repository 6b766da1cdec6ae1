package bulk

import (
	"errors"

	"github.com/sluice/sluice/internal/delivery/shard"
	"github.com/sluice/sluice/plugin"
)

// balanced takes turns among the hosts, and routes round those that are unwell.
type balanced struct {
	*shard.Group
	hosts []*host
}

func balance(hosts []*host, env *plugin.Env) plugin.Output {
	if len(hosts) == 1 {
		return hosts[0]
	}
	shards := make([]shard.Shard, len(hosts))
	for i, h := range hosts {
		shards[i] = shard.Shard{ID: env.ID + "/" + h.node.URL.Host, Output: h}
	}
	return &balanced{shard.New(shards, shard.Options{Timeout: hosts[0].Policy().Timeout, OneDestination: true, Log: env.Log}), hosts}
}

func (b *balanced) Policy() plugin.Policy {
	p, own := b.Group.Policy(), b.hosts[0].Policy()
	p.FirstBackoff, p.MaxBackoff = own.FirstBackoff, own.MaxBackoff
	return p
}

func (b *balanced) ClusterUUID() string { return b.hosts[0].ClusterUUID() }

func (b *balanced) Close() (err error) {
	for _, h := range b.hosts {
		err = errors.Join(err, h.Close())
	}
	return err
}
