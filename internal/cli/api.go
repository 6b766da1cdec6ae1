package cli

import (
	"errors"
	"log/slog"
	"sync/atomic"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/config/settings"
	"github.com/sluice/sluice/internal/engine"
	"github.com/sluice/sluice/internal/monitor"
)

// monitoring is the process's queue health, and the API that shows it.
type monitoring struct {
	cpu    monitor.CPU
	watch  atomic.Pointer[engine.Watch]
	server *api.Server // nil if the API is off
}

// startMonitoring serves the API if it is on. It comes before the pipeline starts, so that probes
// are answered while a disk queue recovers. The caller must call close.
func (a *app) startMonitoring(s *settings.Settings, log *slog.Logger) (*monitoring, error) {
	m := new(monitoring)
	if !s.API.Enabled {
		return m, nil
	}
	var err error
	m.server, err = api.Start(api.Config{Settings: s, Version: version(), Catalog: a.catalog, Pipelines: m.pipelines, Log: log})
	if errors.Is(err, api.ErrNoPort) && s.Written("api.http.host") == nil && s.Written("api.http.port") == nil {
		log.Warn("running without the API", "error", err) // nobody asked for it, and the events matter more
		return m, nil
	}
	return m, err
}

// run runs a pipeline that has started, and watches its health.
func (m *monitoring) run(p *engine.Pipeline) error {
	w := p.Watch(&m.cpu)
	m.watch.Store(w)
	return w.Run()
}

func (m *monitoring) pipelines() []api.Pipeline {
	if w := m.watch.Load(); w != nil {
		return []api.Pipeline{{Snapshot: w.Snapshot()}}
	}
	return nil
}

func (m *monitoring) close() {
	if m.server != nil {
		m.server.Close()
	}
}
