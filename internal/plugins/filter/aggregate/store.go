package aggregate

import (
	"container/list"
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/sluice/sluice/internal/event"
	"github.com/sluice/sluice/internal/plugin"
	"github.com/sluice/sluice/internal/plugins/filter/ruby/rubycode"
	disk "github.com/sluice/sluice/internal/store"
)

// store is what the aggregate filters of one pipeline share. The first to start opens it, and the
// first to close, when all have drained, closes it.
type store struct {
	groups  []*group
	fs      disk.FS
	path    string
	scripts *rubycode.Scripts // nil if no group needs a real ruby
	numbers atomic.Int64
	opened  bool
	// orphans are saved tasks whose task_id no filter has now. They are saved again.
	orphans []*event.Event
}

type storeKey struct{}

func storeOf(env *plugin.Env) *store {
	return plugin.Share(env, storeKey{}, func() *store { return &store{fs: disk.OS{Private: true}} })
}

func (s *store) find(pattern string) *group {
	if i := slices.IndexFunc(s.groups, func(g *group) bool { return g.pattern == pattern }); i >= 0 {
		return s.groups[i]
	}
	return nil
}

func (s *store) group(pattern string) *group {
	if s.find(pattern) == nil {
		s.groups = append(s.groups, &group{pattern: pattern, byID: map[string]*list.Element{}})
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
	if err := s.load(ctx); err != nil {
		s.release()
		return fmt.Errorf("aggregate_maps_path %s: %w", s.path, err)
	}
	s.opened = true
	return nil
}

func (s *store) release() {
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
	if err := s.save(); err != nil {
		return fmt.Errorf("aggregate_maps_path %s: %w", s.path, err)
	}
	return nil
}
