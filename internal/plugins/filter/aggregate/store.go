package aggregate

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/plugins/filter/ruby/rubycode"
	disk "github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/plugin"
)

// store is what the aggregate filters of one pipeline share. The first to start opens it, and the
// first to close, when all have drained, closes it.
type store struct {
	groups  []*group
	scripts *rubycode.Scripts // nil if no group needs a real ruby
	log     *slog.Logger
	numbers atomic.Uint64

	path   string // aggregate_maps_path
	home   home
	keeper *keeper // nil in a trial, which stores nothing

	opened bool
	// running ends when the pipeline is told to stop. If it has not by the final flush, the run
	// has finished: its inputs had no more to give.
	running  context.Context
	finished atomic.Bool
}

type storeKey struct{}

func storeOf(env *plugin.Env) *store {
	return plugin.Share(env, storeKey{}, func() *store {
		s := &store{log: env.Log, home: home{fs: disk.OS{Private: true}}}
		if env.DataDir != "" {
			s.home.root = filepath.Join(env.DataDir, "aggregate", disk.Name(env.PipelineID))
		}
		return s
	})
}

func (s *store) find(pattern string) *group {
	if i := slices.IndexFunc(s.groups, func(g *group) bool { return g.pattern == pattern }); i >= 0 {
		return s.groups[i]
	}
	return nil
}

func (s *store) group(pattern string) *group {
	if s.find(pattern) == nil {
		s.groups = append(s.groups, &group{store: s, pattern: pattern, byID: map[string]*task{}})
	}
	return s.find(pattern)
}

func (s *store) open(ctx context.Context) error {
	if s.opened {
		return nil
	}
	if s.scripts != nil {
		if err := s.scripts.Open(ctx); err != nil {
			return err
		}
	}
	if s.home.root != "" {
		if err := s.load(ctx); err != nil {
			s.release()
			return err
		}
		s.keeper.start()
	}
	s.opened, s.running = true, ctx
	return nil
}

// load finds the journal, and brings back what is in it.
func (s *store) load(ctx context.Context) error {
	strays, err := s.home.find()
	if err != nil {
		s.log.Warn("cannot look for the aggregate maps of an earlier run; check path.data", "error", err)
	}
	for _, dir := range strays {
		s.log.Warn("another config left aggregate maps, which this one does not take; run that config again, or delete the folder", "folder", dir)
	}
	s.keeper = newKeeper(s)
	j := &s.keeper.journal
	if s.path != "" {
		j.path = s.path
		if err := s.prepareMapsPath(j); err != nil {
			return fmt.Errorf("aggregate_maps_path %s: %w", s.path, err)
		}
	} else if s.home.dir != "" {
		j.path = s.home.path()
		if err := s.home.claim(); err != nil {
			s.log.Warn("cannot note which config the aggregate maps belong to", "error", err)
		}
	} else {
		return nil
	}
	if err := s.restore(ctx, j); err != nil {
		return fmt.Errorf("the aggregate maps in %s: %w", j.path, err)
	}
	return nil
}

// prepareMapsPath makes a journal of a file of version 1, or of the maps that path.data holds from
// before the option was set.
func (s *store) prepareMapsPath(j *journal) error {
	if _, err := os.Stat(filepath.Dir(j.path)); err != nil {
		return err
	}
	records, err := readVersion1(j.fs, j.path)
	if err != nil {
		return err
	}
	if records != nil {
		return j.rewrite(records)
	}
	if s.home.dir == "" {
		return nil
	}
	defer s.home.leave()
	if _, err := os.Stat(j.path); err == nil {
		s.log.Warn("aggregate_maps_path has maps, so those in path.data are not taken; delete the folder to discard them", "folder", s.home.dir)
		return nil
	}
	old := journal{fs: j.fs, path: s.home.path()}
	records = changes{}
	if _, err = old.read(func(key uint64, record []byte) error { records[key] = record; return nil }); err != nil {
		return err
	}
	if err := j.rewrite(records); err != nil {
		return err
	}
	return old.remove()
}

// restore gives each record to its group. Those whose task_id no filter has now stay in the journal.
func (s *store) restore(ctx context.Context, j *journal) error {
	orphans, plans := map[string]int{}, map[*group]*plan{}
	damage, err := j.read(func(key uint64, record []byte) error {
		s.numbers.Store(key)
		events, err := eventops.DecodeBinary(nil, nil, record)
		if err != nil || len(events) == 0 {
			return err
		}
		pattern := field(events[0], "pattern").Text()
		switch g := s.find(pattern); {
		case g == nil:
			orphans[pattern]++
		case len(events) > 1:
			g.unsent = append(g.unsent, pushed{key, events[1]})
		default:
			if plans[g] == nil {
				plans[g] = &plan{ctx: ctx, group: g}
			}
			return plans[g].restore(key, events[0], len(record))
		}
		return nil
	})
	if err != nil {
		return err
	}
	if len(damage) > 0 {
		s.log.Error("some stored changes of aggregate maps are damaged; those maps go on from an earlier state, or are lost",
			"file", j.path, "stretches", len(damage), "error", damage[0])
	}
	for pattern, count := range orphans {
		s.log.Warn("no aggregate filter has the task_id of some stored maps; they are kept until one has, and expire then",
			"task_id", pattern, "maps", count, "file", j.path)
	}
	for g, p := range plans {
		if err := p.finishRestoring(); err != nil {
			return err
		}
		s.log.Info("aggregate goes on with the maps of an earlier run", "task_id", g.pattern, "maps", g.order.Len(), "file", j.path)
	}
	return nil
}

func (s *store) release() {
	for _, g := range s.groups {
		g.Lock()
		g.settleAccount(0)
		g.Unlock()
	}
	if s.keeper != nil {
		s.keeper.journal.close()
	}
	s.home.leave()
	if s.scripts != nil {
		s.scripts.Close()
	}
}

func (s *store) close() error {
	if !s.opened {
		return nil
	}
	s.opened = false
	defer s.release()
	if s.keeper == nil {
		return nil
	}
	s.keeper.stop()
	var failure error
	for _, g := range s.groups {
		g.Lock()
		if s.finished.Load() && s.path == "" {
			g.discard()
		} else {
			failure = errors.Join(failure, g.record(slices.Collect(g.all())))
		}
		g.Unlock()
	}
	return errors.Join(failure, s.keeper.finish())
}
