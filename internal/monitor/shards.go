package monitor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

func (q *inquiry) hasShards(output int) bool {
	o, _ := q.output(output)
	return len(o.Shards) > 0
}

// ejected returns the shards that are down.
func (o *OutputSample) ejected() []ShardSample {
	return slices.DeleteFunc(slices.Clone(o.Shards), func(s ShardSample) bool { return !s.Down })
}

// ejectedShard names a shard of the output that takes no events.
func (q *inquiry) ejectedShard(output int) (Cause, bool) {
	o, _ := q.output(output)
	down := o.ejected()
	if len(down) == 0 {
		return Cause{}, false
	}
	others := ""
	if len(down) > 1 {
		others = fmt.Sprintf(", as are %d more", len(down)-1)
	}
	effect := "the other shards have its events"
	if !o.FailingSince.IsZero() {
		effect = "its events wait"
	}
	meanwhile := ""
	if o.FailingSince.IsZero() && q.atItsLimit(output) && q.blocked > yellowBlocked {
		effect += " and are at their limit"
		if cure := q.settingCure(output); cure != "" {
			meanwhile = " Until then, " + cure + "."
		}
	}
	c := q.blame(EjectedShard, output, "%s is ejected%s, so %s. Fix its destination; it takes events again by itself.%s Last error: %s",
		q.shardName(output, down[0].ID), others, effect, meanwhile, down[0].LastError).asFault()
	c.Shard = down[0].ID
	return c, true
}

// silentShard names a shard that has stopped answering, unless they all have. It names the innermost one.
func (q *inquiry) silentShard(output int) (c Cause, found bool) {
	now, then := q.whole.output(output)
	if q.Vertices[output].Addresses != nil { // a link waits for room, and is followed instead
		return c, false
	}
	silent := 0
	for i := range now.Shards {
		s := &now.Shards[i]
		if silence := q.unusualSilence(&s.Destination, &then.shard(i).Destination); silence > 0 {
			silent++
			c = q.blame(Silent, output, silentAdvice, q.shardName(output, s.ID), spoken(silence)).asFault()
			c.Shard = s.ID
		}
	}
	return c, silent > 0 && silent < len(now.Shards)
}

// shardName starts a sentence on a shard.
func (q *inquiry) shardName(output int, id string) string {
	return fmt.Sprintf("The shard %s of %s", id, &q.Vertices[output])
}

// shardUse is what one shard has done of late.
type shardUse struct {
	*ShardSample
	// events are those of the recent view, and inWindow those of the whole window.
	events, inWindow int64
	sending          float64
	latency          time.Duration
}

// shardUses returns the shards of an output that are in use.
func (q *inquiry) shardUses(output int) (uses []shardUse) {
	now, then := q.output(output)
	_, first := q.whole.output(output)
	for i := range now.Shards {
		s, before := &now.Shards[i], then.shard(i)
		if s.Down || s.State == "spare" {
			continue
		}
		uses = append(uses, shardUse{
			ShardSample: s, events: s.Out - before.Out, inWindow: s.Out - first.shard(i).Out, sending: q.share(s.Sending - before.Sending),
			latency: q.latencyOf(&s.Destination, &before.Destination, &first.shard(i).Destination),
		})
	}
	return uses
}

// children returns the shards that lie directly below parent, or at the top if that is empty.
func children(uses []shardUse, parent string) (found []shardUse) {
	within := func(id, outer string) bool { return outer == "" || strings.HasPrefix(id, outer+"/") }
	for _, u := range uses { // a shard is followed by its own shards
		if within(u.ID, parent) && (found == nil || !within(u.ID, found[len(found)-1].ID)) {
			found = append(found, u)
		}
	}
	return found
}

// uneven is how many times the others' figure a shard's must be to stand out.
const uneven = 3

// unevenShard names a shard that throttles, is far slower than its peers, or gets far more events.
// It names the innermost one.
func (q *inquiry) unevenShard(output int) (c Cause, found bool) {
	uses := q.shardUses(output)
	parents := []string{""}
	for _, u := range uses {
		parents = append(parents, u.ID)
	}
	for _, parent := range parents {
		if found && parent != c.Shard {
			continue
		}
		if inner, ok := q.outlier(output, children(uses, parent)); ok {
			c, found = inner, true
		}
	}
	return c, found
}

// outlier names the one of the peers that stands out, if one does.
func (q *inquiry) outlier(output int, peers []shardUse) (Cause, bool) {
	if len(peers) < 2 {
		return Cause{}, false
	}
	slices.SortStableFunc(peers, func(a, b shardUse) int { return cmp.Compare(b.latency, a.latency) })
	slowest := peers[0]
	var usual time.Duration // of the fastest peer that has had requests
	for _, u := range peers {
		usual = cmp.Or(u.latency, usual)
	}
	hottest, share, isHot := q.hottest(output, peers)
	isSlow := slowest.latency >= uneven*usual && slowest.latency >= usual+noticeable
	var c Cause
	switch {
	case isHot && (!isSlow || slowest.ID == hottest.ID):
		c = q.blame(HotKey, output, "%s gets %.0f%% of the events and answers in %s, while the others have little to do. Choose a key that spreads the events more evenly; more workers or shards will not help.",
			q.shardName(output, hottest.ID), 100*share, spoken(hottest.latency))
		c.Shard = hottest.ID
	case isSlow:
		effect := "The others take what they can. Speed up its destination, or remove the shard"
		if slowest.Keyed {
			effect = "Its keys cannot go elsewhere, so the others wait for it. Speed up its destination, or use the strategy least_loaded if keys need not stay together"
		}
		if slowest.Tuning.Limit == Rising {
			effect = "Sluice is still raising its requests to make up for that. " + effect
		}
		c = q.blame(SlowShard, output, "%s answers in %s, against %s for the fastest. %s.", q.shardName(output, slowest.ID), spoken(slowest.latency), spoken(usual), effect)
		c.Shard = slowest.ID
	}
	return c, c.Shard != ""
}

// hottest returns the peer that has delivered the most of late, its share of the events, and whether
// that is because of its keys.
func (q *inquiry) hottest(output int, peers []shardUse) (hottest shardUse, share float64, hot bool) {
	hottest = slices.MaxFunc(peers, func(a, b shardUse) int { return cmp.Compare(a.events, b.events) })
	var recent, inWindow, ever int64 // the events of the others
	for _, u := range peers {
		if u.ID != hottest.ID {
			recent, inWindow, ever = recent+u.events, inWindow+u.inWindow, ever+u.Out
		}
	}
	leads := func(own, others int64) bool { return own*int64(len(peers)-1) > uneven*others }
	// A shard that is only slow leads while it catches up, by at most the events that were outstanding.
	began := &q.whole.then.Vertices[output]
	outstanding := began.In - began.Out - began.Failed
	lasting := leads(hottest.Out, ever) || leads(hottest.inWindow-outstanding, inWindow)
	share = float64(hottest.events) / float64(max(hottest.events+recent, 1))
	return hottest, share, hottest.Keyed && leads(hottest.events, recent) && lasting
}
