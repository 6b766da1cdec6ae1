package shard_test

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/delivery"
	"github.com/sluice/sluice/internal/delivery/shard"
	"github.com/sluice/sluice/plugin"
)

// spooler is a fake that takes every batch, and makes an upload of each.
type spooler struct {
	*fake
	due      chan struct{}
	sealed   chan struct{}
	outcome  error
	attempts int
	uploads  *delivery.Uploads
}

func (r *rig) spooler(name string) *spooler {
	r.fake(name).policy.FirstBackoff = time.Second
	s := &spooler{fake: r.fake(name), due: make(chan struct{}, 100_000), sealed: make(chan struct{})}
	spool := delivery.Spool{Uploaders: 2, Next: s.next, Seal: func() { close(s.sealed) }, Hurry: func() {}}
	s.uploads = delivery.NewUploads(s, spool, slog.New(slog.DiscardHandler))
	return s
}

func (s *spooler) Send(ctx context.Context, events []*event.Event, r *plugin.Results) error {
	s.due <- struct{}{}
	return s.fake.Send(ctx, events, r)
}

func (s *spooler) Uploads() []*delivery.Uploads { return []*delivery.Uploads{s.uploads} }

func (s *spooler) fail(err error) { s.do(func() { s.outcome, s.attempts = err, 0 }) }

func (s *spooler) next(context.Context) *delivery.Upload {
	select {
	case <-s.due:
	case <-s.sealed:
		if len(s.due) == 0 {
			return nil
		}
		<-s.due
	}
	return &delivery.Upload{Attempt: s.attempt, Requeue: func(error) { s.due <- struct{}{} }}
}

func (s *spooler) attempt(context.Context) (err error) {
	time.Sleep(time.Millisecond)
	s.do(func() { err, s.attempts = s.outcome, s.attempts+1 })
	return err
}

func (s *spooler) wantAttempts(t *testing.T, least, most int) {
	t.Helper()
	s.do(func() {
		if s.attempts < least || s.attempts > most {
			t.Errorf("%d attempts, want %d to %d", s.attempts, least, most)
		}
	})
}

func TestAShardIsJudgedByItsUploads(t *testing.T) {
	for name, c := range map[string]struct {
		strategy shard.Strategy
		failure  error
		notice   time.Duration
	}{
		"errors":  {shard.RoundRobin, errDown, 4 * time.Second},
		"refused": {shard.RoundRobin, errRefused, 100 * time.Millisecond},
		"hash":    {shard.Hash, errDown, 4 * time.Second},
	} {
		simulate(t, name, func(r *rig) {
			a := r.spooler("a")
			r.startWith(2, shard.Options{Strategy: c.strategy}, append([]shard.Shard{{ID: "out/a", Output: a}}, r.shards("out/", "b")...))
			r.sender.StartUploads()
			defer r.sender.FinishUploads(r.t.Context())
			a.fail(c.failure)
			r.trickle(c.notice)
			r.wantStates("ejected active")
			r.trickle(time.Minute)
			r.wantShares(20, shares{"b": 1})
			a.wantAttempts(r.t, 6, 8)
			if s := r.group.Shards()[0]; s.LastError != c.failure.Error() || s.Failures < 6 || !r.sender.Health().FailingSince.IsZero() {
				r.t.Errorf("the shard is %+v, and its parent %+v", s, r.sender.Health())
			}
			a.fail(nil)
			time.Sleep(36 * time.Second) // no event is needed for the probe
			r.wantStates("active active")
			if len(a.due) > 0 {
				r.t.Errorf("%d uploads are left", len(a.due))
			}
		})
	}
}

func TestEventsWaitForTheUploadsOfTheLastShard(t *testing.T) {
	simulate(t, "nested", func(r *rig) {
		a := r.spooler("a")
		r.startWith(2, shard.Options{}, []shard.Shard{{ID: "out/in", Output: shard.New([]shard.Shard{{ID: "out/in/a", Output: a}}, shard.Options{})}})
		r.sender.StartUploads()
		defer r.sender.FinishUploads(r.t.Context())
		a.fail(errRefused)
		r.trickle(10 * time.Millisecond)
		r.push(1)
		time.Sleep(10 * time.Second)
		if h := r.sender.Health(); h.FailingSince.IsZero() || h.Failures > 100 || !errors.Is(h.LastError, errRefused) {
			r.t.Errorf("the health is %+v", h)
		}
		a.fail(nil)
		r.drain(0)
	})
}

func TestAPlainOutputIsJudgedByItsUploads(t *testing.T) {
	simulate(t, "and keeps spooling", func(r *rig) {
		a := r.spooler("a")
		config := r.start(2, shard.Options{}, "a").sender.Config
		config.Output = a
		r.sender = delivery.NewSender(config)
		r.sender.StartUploads()
		a.fail(errDown)
		began := time.Now()
		r.trickle(10 * time.Second)
		r.drain(0)
		if h := r.sender.Health(); h.FailingSince.Sub(began).Abs() > time.Second || h.Failures != 4 || !errors.Is(h.LastError, errDown) {
			r.t.Errorf("the health is %+v", h)
		}
		a.fail(nil)
		time.Sleep(30 * time.Second)
		if h := r.sender.Health(); !h.FailingSince.IsZero() || len(a.due) > 0 {
			r.t.Errorf("afterwards the health is %+v, with %d uploads left", h, len(a.due))
		}
		a.fail(errDown)
		r.trickle(10 * time.Millisecond)
		began = time.Now()
		if r.sender.FinishUploads(r.t.Context()); time.Since(began) > time.Second {
			r.t.Errorf("the end took %s", time.Since(began))
		}
		a.wantAttempts(r.t, 4, 4)
	})
}
