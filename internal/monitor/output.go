package monitor

import "time"

// OutputSample is what an output's attempts say about it.
type OutputSample struct {
	Destination
	Failures int64
	// FailingSince is zero if the last attempt worked, and Throttling says that the failures since
	// then were all requests to slow down. LastError stays, and holds no secret.
	FailingSince time.Time
	Throttling   bool
	LastError    string
	// Dead counts the events that became dead letters. LastRejection is the reason of the latest.
	Dead          int64
	LastRejection string
	// FirstDead and LastDead are the first and the latest sample with new dead letters since an event
	// was last delivered. They are zero if there is none.
	FirstDead, LastDead time.Time
	// DeliveredAt is the latest sample with newly delivered events.
	DeliveredAt time.Time
	Shards      []ShardSample
}

// ShardSample is a reading of a shard.
type ShardSample struct {
	Destination
	ID, State string
	Keyed     bool
	Failures  int64
	LastError string
	// Down says that the shard was ejected, and has delivered nothing since.
	Down bool
}

// Destination is what an output and a shard have in common.
type Destination struct {
	Traffic
	// Out counts the events delivered.
	Out int64
	// SilentSince is the first sample since which a request has been under way and none has ended.
	// It is zero if none is under way.
	SilentSince time.Time
}

// Follow fills in what only the output's previous sample can tell.
func (o *OutputSample) Follow(last *OutputSample, now time.Time) {
	o.follow(&last.Destination, now)
	o.DeliveredAt = now
	if o.Out == last.Out {
		o.DeliveredAt, o.FirstDead, o.LastDead = last.DeliveredAt, last.FirstDead, last.LastDead
	}
	if o.Out == last.Out && o.Dead > last.Dead {
		o.LastDead = now
		if o.FirstDead.IsZero() {
			o.FirstDead = now
		}
	}
	for i := range o.Shards {
		s, before := &o.Shards[i], last.shard(i)
		s.follow(&before.Destination, now)
		s.Down = s.State == "ejected" || s.State == "probing" && before.Down && s.Out == before.Out
	}
}

// shard returns the shard at index i, or an empty one if the output had fewer then.
func (o *OutputSample) shard(i int) *ShardSample {
	if i < len(o.Shards) {
		return &o.Shards[i]
	}
	return new(ShardSample)
}

func (d *Destination) follow(last *Destination, now time.Time) {
	switch {
	case d.InFlight == 0:
	case d.Requests == last.Requests && !last.SilentSince.IsZero():
		d.SilentSince = last.SilentSince
	default:
		d.SilentSince = now
	}
}

// Rejecting reports whether all the output's events have become dead letters of late. Rejections
// that were followed by an outage, or that are older than the window, do not count.
func (o *OutputSample) Rejecting(now time.Time, window time.Duration) bool {
	return !o.LastDead.IsZero() && now.Sub(o.LastDead) < window && !o.FailingSince.After(o.LastDead)
}

// downFor returns for how long the output has failed and delivered nothing.
func (o *OutputSample) downFor(now time.Time) time.Duration {
	if o.FailingSince.IsZero() {
		return 0
	}
	return min(now.Sub(o.FailingSince), now.Sub(o.DeliveredAt))
}

// down reports whether that is longer than a hiccup, or than a pause that its destination may ask for.
func (o *OutputSample) down(now time.Time, window time.Duration) bool {
	if o.Throttling {
		return o.downFor(now) >= window/2
	}
	return o.downFor(now) >= patience(window)
}

// Pace is how a destination has done over a stretch of time.
type Pace struct {
	// Rate is in events delivered per second.
	Rate float64
	// Latency is the mean time of the requests that ended, or the time that the destination has
	// been silent if that is longer. It is 0 if there was no request.
	Latency time.Duration
}

func (d *Destination) paceSince(then *Destination, from, to time.Time) (p Pace) {
	if to.After(from) {
		p.Rate = float64(d.Out-then.Out) / to.Sub(from).Seconds()
	}
	p.Latency = max(d.latencySince(then), d.silence(to))
	return p
}

func (d *Destination) latencySince(then *Destination) time.Duration {
	if d.Requests <= then.Requests {
		return 0
	}
	return (d.Took - then.Took) / time.Duration(d.Requests-then.Requests)
}

func (d *Destination) silence(now time.Time) time.Duration {
	if d.SilentSince.IsZero() {
		return 0
	}
	return now.Sub(d.SilentSince)
}

// Pace returns how the output in a slot has done in the last ten seconds, and each of its shards.
func (w Windows) Pace(slot int) (output Pace, shards []Pace) {
	start := w.starts["current"]
	now, then := &w.now.Outputs[slot], &start.Outputs[slot]
	for i := range now.Shards {
		shards = append(shards, now.Shards[i].paceSince(&then.shard(i).Destination, start.At, w.now.At))
	}
	return now.paceSince(&then.Destination, start.At, w.now.At), shards
}
