package cli

import (
	"errors"
	"log/slog"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/cli/reference"
	"github.com/sluice/sluice/internal/engine"
	"github.com/sluice/sluice/internal/supervisor"
	"github.com/sluice/sluice/internal/ui"
)

// apiConfig returns what the API's servers need to know of the process.
func (a *app) apiConfig(sup *supervisor.Supervisor, log *slog.Logger) api.Config {
	watch := func(id string) *engine.Watch {
		pipelines := sup.Pipelines()
		for _, p := range pipelines {
			if id == p.Definition.Settings.PipelineID || id == "" && len(pipelines) == 1 {
				return p.Watch
			}
		}
		return nil
	}
	snapshots := func() (all []api.Pipeline) {
		for _, p := range sup.Pipelines() {
			all = append(all, api.Pipeline{Snapshot: p.Watch.Snapshot(), Reloads: p.Reloads})
		}
		return all
	}
	return api.Config{
		Settings: &sup.Process.Settings, Secrets: a.secrets, Memory: sup.Host.Budget, Version: version(), Catalog: a.catalog,
		Log: log, Watch: watch, Totals: sup.Totals, Pipelines: snapshots,
	}
}

// startAPI serves the API if it is on, until stop is called. It comes before the pipelines start,
// so that probes are answered while a disk queue recovers.
func (a *app) startAPI(sup *supervisor.Supervisor, log *slog.Logger) (stop func(), err error) {
	s := &sup.Process.Settings
	if !s.Enabled {
		return func() {}, nil
	}
	config := a.apiConfig(sup, log)
	config.UI = ui.New(ui.Config{Settings: s, Catalog: a.catalog, Summary: reference.Summary, Host: sup.Host, Pipelines: sup.Pipelines})
	server, err := api.Start(config)
	if errors.Is(err, api.ErrNoPort) && s.Written("api.http.host") == nil && s.Written("api.http.port") == nil {
		log.Warn("running without the API", "error", err) // nobody asked for it, and the events matter more
		return func() {}, nil
	}
	if err == nil && a.listening != nil {
		a.listening(server.URL)
	}
	return server.Close, err
}
