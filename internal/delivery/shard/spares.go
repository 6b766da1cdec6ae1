package shard

import (
	"context"
	"errors"
	"time"

	"github.com/sluice/sluice/internal/backoff"
	"github.com/sluice/sluice/internal/private"
	"github.com/sluice/sluice/plugin"
)

// spareInterval is how often a spare that answers is probed.
const spareInterval = 10 * time.Second

// Start begins to probe the spares, which must have started. Close must follow.
func (g *Group) Start(ctx context.Context) error {
	ctx, g.stopProbes = context.WithCancel(context.WithoutCancel(ctx))
	for _, m := range g.spares {
		g.probes.Go(func() { g.watchSpare(ctx, m) })
	}
	return nil
}

// Close ends the probes. It closes no shard.
func (g *Group) Close() error {
	if g.stopProbes != nil {
		g.stopProbes()
	}
	g.probes.Wait()
	return nil
}

func (g *Group) watchSpare(ctx context.Context, m *member) {
	for failures := 0; ; {
		wait := spareInterval
		if epoch, idle := g.idle(m); idle {
			err := m.probe(ctx)
			if cannotTell(err) || ctx.Err() != nil {
				return
			}
			g.judgeProbe(m, epoch, err)
			if err == nil {
				failures = 0
			} else {
				failures++
				wait = backoff.Delay(firstProbe, spareInterval, failures)
			}
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
	}
}

// cannotTell compares directly, since some failures of the system also count as unsupported.
func cannotTell(err error) bool {
	return err == errors.ErrUnsupported //nolint:errorlint // see above
}

// idle reports whether no events are judging the spare just now, and returns its epoch.
func (g *Group) idle(m *member) (epoch int, idle bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.refresh(time.Now())
	return m.epoch, m.slot == nil && m.inFlight == 0
}

func (m *member) probe(ctx context.Context) error {
	prober, ok := m.Output.(plugin.Prober)
	if !ok {
		return errors.ErrUnsupported
	}
	if m.Policy.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, m.Policy.Timeout)
		defer cancel()
	}
	_, err := private.Guard(func() error { return prober.Probe(ctx) })
	return err
}

// judgeProbe takes the outcome of a spare's probe, unless events have gone to it meanwhile. It never
// puts off the time when real events may try the spare, in case the probe is wrong.
func (g *Group) judgeProbe(m *member, epoch int, outcome error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if m.epoch != epoch || m.slot != nil || m.inFlight > 0 {
		return
	}
	now := time.Now()
	defer g.dispatch(now)
	if outcome != nil {
		m.failures, m.lastError, m.unreachable = m.failures+1, outcome, true
		if m.state != ejected {
			g.eject(m, now)
		}
		return
	}
	if m.unreachable && !m.cutOff {
		m.giveChance()
		g.options.Log.Info("the spare answers again", "shard", m.ID)
	}
	m.unreachable = false
}

// Probe implements Prober for a group that is itself a spare. One shard that answers, or that
// cannot tell, is enough.
func (g *Group) Probe(ctx context.Context) error {
	var failures []error
	for _, m := range g.members {
		err := m.probe(ctx)
		if err == nil || cannotTell(err) {
			return err
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}
