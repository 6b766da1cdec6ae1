package consumer

import (
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/plugin"
)

// Membership has the options of a group's member that the input and the queue share.
type Membership struct {
	SessionTimeout    time.Duration `opt:"session_timeout_ms,advanced" unit:"ms" default:"10000" min:"0" help:"How long after its last heartbeat a member counts as dead, and its partitions go to the others."`
	HeartbeatInterval time.Duration `opt:"heartbeat_interval_ms,advanced" unit:"ms" default:"3000" min:"0" help:"How often to tell the group that this member lives, and to learn of a rebalance."`
	ClientRack        string        `opt:"client_rack,advanced" help:"This machine's rack, so that it can read from a replica nearby."`
}

// minSession is the client's own limit.
const minSession = 100 * time.Millisecond

// Opts checks the options, from a constructor, and returns the client's.
func (m Membership) Opts(env *plugin.Env) []kgo.Opt {
	if m.SessionTimeout < minSession {
		env.Errorf(plugin.CodeInvalidOption, env.At("session_timeout_ms"), "session_timeout_ms must be at least 100")
	} else if m.HeartbeatInterval <= 0 || m.HeartbeatInterval >= m.SessionTimeout {
		env.Errorf(plugin.CodeInvalidOption, env.At("heartbeat_interval_ms"), "heartbeat_interval_ms must be more than 0 and less than session_timeout_ms").
			Hintf("a third of session_timeout_ms is usual")
	}
	return []kgo.Opt{kgo.SessionTimeout(m.SessionTimeout), kgo.HeartbeatInterval(m.HeartbeatInterval), kgo.Rack(m.ClientRack)}
}
