package aggregate

import "github.com/sluice/sluice/event"

const (
	// taskBytes is what a task takes besides its id and its map.
	taskBytes = 480
	// childFactor is how many times the size of its fields a map takes in a real ruby.
	childFactor = 2
	// mapsAtOnce bounds the maps that one plan copies.
	mapsAtOnce = 1024
	// leastRemoteGrowth is how much a map on a real ruby may grow before it is first measured.
	leastRemoteGrowth = 16 << 10
)

// resize sets what a task is taken to hold.
func (g *group) resize(t *task, measured, growth int) {
	if t.place != nil {
		g.bytes += measured + growth - t.measured - t.growth
	}
	t.measured, t.growth = measured, growth
}

// grow notes that a map may have grown by so many bytes. Measuring a map takes as long as the map
// is large, so it is done only when the map may have grown by a good part.
func (g *group) grow(t *task, bytes int) {
	g.resize(t, t.measured, t.growth+bytes)
	if g.scripts == nil && t.growth > t.measured/4 {
		measured, _ := t.hash.Measure()
		g.resize(t, measured, 0)
	}
}

func (t *task) bytes() int { return taskBytes + len(t.id) + t.measured + t.growth }

// measureRemote measures those maps of a plan's tasks that may have doubled on a real ruby.
func (g *group) measureRemote(done *plan) {
	p := plan{ctx: done.ctx, group: g}
	for i := range done.steps {
		if t := done.steps[i].task; t != nil && t.place != nil && t.growth > max(t.measured, leastRemoteGrowth) {
			g.resize(t, t.measured+t.growth, 0)
			p.add(verbSave, g.timer, t, nil)
		}
	}
	p.perform()
}

func remoteBytes(f forms) int {
	bytes := (1 + childFactor) * len(f.marshal.Text()) // the copy that is kept here, too
	if fields := f.fields.Object(); fields != nil {
		bytes = max(bytes, childFactor*event.Restore(nil, fields, nil).Size())
	}
	return bytes
}

// settleAccount makes the group's charge so many bytes.
func (g *group) settleAccount(bytes int) {
	g.charged = g.timer.memory.Settle(g.charged, bytes)
}

// makeRoom plans to expire the oldest maps while they take too much of the budget. The filter that
// has the timeout options does so first, because the events of expired maps belong at its vertex.
func (f *filter) makeRoom(p *plan) {
	g := f.group
	g.settleAccount(g.bytes)
	share := f.memory.Share()
	most := g.bytes
	if f == g.timer || !g.timer.pushes() {
		most = min(most, share/4*3)
	}
	if g.bytes > share/16 && g.timer.memory.Spent() { // a small group does not give way to a large one
		most = min(most, g.bytes-share/16)
	}
	var count int64
	for ; g.bytes > most; count++ {
		p.end(g.oldest(), nil, g.timer.pushes())
	}
	if count == 0 {
		return
	}
	g.settleAccount(g.bytes)
	f.crowded.Warn(f.log, "the aggregate maps have filled their part of limits.memory, so the oldest expire early; raise it, or lower timeout",
		"task_id", g.pattern, "maps", g.order.Len(), "expired_early", f.early.Add(count))
}

// Drops counts the maps that expired before their time.
func (f *filter) Drops() map[string]int64 { return map[string]int64{"expired_early": f.early.Load()} }
