package rubycode

import (
	"log/slog"
	"sync"

	"github.com/sluice/sluice/internal/lang/ruby"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/plugin"
)

// leastGrowth is the fewest bytes that code must have asked for before its state is measured again.
const leastGrowth = 256 << 10

// State charges to the memory budget what in-process filters that share variables keep in them. It is
// safe for concurrent use.
type State struct {
	program *ruby.Program // any of theirs
	memory  *plugin.Account
	log     *slog.Logger

	mu        sync.Mutex
	users     int
	charged   int
	allocated int // since the last measurement
	overdrawn notice.Limiter
}

// Open charges what the init has made, for the first of the filters to start. Close must follow.
func (s *State) Open() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.users++
	if s.users == 1 {
		s.measure()
	}
}

// Close releases the charge, for the last of the filters to end.
func (s *State) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.users = max(s.users-1, 0)
	if s.users == 0 {
		s.charged = s.memory.Settle(s.charged, 0)
	}
}

// Allocated notes that code has asked for so many bytes, which it may have kept. The state is measured
// once it could have grown by half, so measuring takes a fixed share of the time.
func (s *State) Allocated(bytes int) {
	if !s.program.Serial() { // it has changed nothing that lasts
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.allocated += bytes
	if s.users > 0 && s.allocated >= max(s.charged/2, leastGrowth) {
		s.measure()
	}
}

func (s *State) measure() {
	s.charged, s.allocated = s.memory.Settle(s.charged, s.program.Kept()), 0
	if s.charged > s.memory.Share() {
		s.overdrawn.Warn(s.log, "the Ruby code keeps more in its variables than limits.memory has for state; have it remove old entries, or raise that", "bytes", s.charged)
	}
}
