package api

import (
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/sluice/sluice/internal/config/settings"
	"github.com/sluice/sluice/internal/monitor"
	"github.com/sluice/sluice/plugin"
)

// fluentBit serves the health and metrics endpoints of Fluent Bit. They have a port of their own,
// since it is usually open to the cluster: it shows counts and the names of vertices, and nothing
// of the config or the events.
type fluentBit struct {
	Config
	started time.Time
}

// StartFluentBit serves on api.fluent_bit.address until Close. reload is called for a request to reload.
func StartFluentBit(c Config, reload func()) (*Server, error) {
	listener, err := net.Listen("tcp", c.Settings.FluentBitAddress)
	if err != nil {
		return nil, fmt.Errorf("Fluent Bit's endpoints cannot listen: %w", err) //nolint:staticcheck // a name starts the sentence
	}
	f, mux := &fluentBit{c, time.Now()}, http.NewServeMux()
	for path, answer := range map[string]func() any{
		"/{$}": func() any {
			return object{"fluent-bit": object{"version": c.Version, "edition": "Sluice", "flags": []string{}}}
		},
		"/api/v1/uptime":  f.uptime,
		"/api/v1/metrics": func() any { return f.counts() },
		"/api/v2/reload":  func() any { return object{"hot_reload_count": f.reloads()} },
	} {
		mux.HandleFunc("GET "+path, func(w http.ResponseWriter, _ *http.Request) { answerJSON(w, http.StatusOK, answer()) })
	}
	for _, path := range []string{"/api/v1/metrics/prometheus", "/api/v2/metrics/prometheus", "/api/v2/metrics"} {
		mux.HandleFunc("GET "+path, f.prometheus)
	}
	mux.HandleFunc("GET /api/v1/health", func(w http.ResponseWriter, _ *http.Request) {
		status, word := f.health()
		plain(w, status, word)
	})
	mux.HandleFunc("GET /api/v2/health", func(w http.ResponseWriter, _ *http.Request) {
		status, word := f.health()
		answerJSON(w, status, object{"status": word})
	})
	onReload := func(w http.ResponseWriter, _ *http.Request) {
		if !c.Settings.FluentBitReload {
			answerJSON(w, http.StatusBadRequest, object{"reload": "not enabled", "status": -1})
			return
		}
		reload()
		answerJSON(w, http.StatusOK, object{"reload": "done", "status": 0})
	}
	mux.HandleFunc("POST /api/v2/reload", onReload)
	mux.HandleFunc("PUT /api/v2/reload", onReload)
	url := "http://" + listener.Addr().String()
	c.Log.Info("Fluent Bit's endpoints are listening", "address", url)
	return newServer(listener, url, mux, c.Log), nil
}

func answerJSON(w http.ResponseWriter, status int, answer any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(answer) // it fails only if the client has gone
}

func (f *fluentBit) health() (status int, word string) {
	if nodeStatus(f.Pipelines()) == monitor.Red {
		return http.StatusInternalServerError, "error"
	}
	return http.StatusOK, "ok"
}

func (f *fluentBit) uptime() any {
	up := time.Since(f.started).Round(time.Second)
	return object{"uptime_sec": int64(up.Seconds()), "uptime_hr": "Sluice has been running for " + up.String()}
}

func (f *fluentBit) reloads() (count int64) {
	for _, p := range f.Pipelines() {
		count += p.Reloads.Successes
	}
	return count
}

// counts returns the counters by kind of plugin, by vertex, and by name.
func (f *fluentBit) counts() map[plugin.Kind]map[string]map[string]int64 {
	all := map[plugin.Kind]map[string]map[string]int64{plugin.KindInput: {}, plugin.KindFilter: {}, plugin.KindOutput: {}}
	for _, p := range f.Pipelines() {
		for i, l := range p.Layout.Vertices {
			v, dropped := &p.Sample.Vertices[i], p.Vertices[i].Dropped
			switch l.Kind {
			case plugin.KindInput:
				all[l.Kind][l.ID] = map[string]int64{"records": v.Out}
			case plugin.KindFilter:
				all[l.Kind][l.ID] = map[string]int64{"records": v.In, "drop_records": dropped, "add_records": max(v.Out+dropped-v.In, 0)}
			case plugin.KindOutput:
				o := &p.Sample.Outputs[l.Slot]
				all[l.Kind][l.ID] = map[string]int64{
					"proc_records": v.Out, "retries": o.Failures, "errors": o.Dead, "retries_failed": o.Dead, "dropped_records": o.Dead,
				}
			}
		}
	}
	return all
}

func (f *fluentBit) prometheus(w http.ResponseWriter, _ *http.Request) {
	e, host := newExposition(), settings.Hostname()
	e.add("fluentbit_uptime", "Seconds since the start.", time.Since(f.started).Round(time.Second).Seconds(), "hostname", host)
	e.add("fluentbit_hot_reloaded_times", "Reloads that succeeded.", float64(f.reloads()), "hostname", host)
	e.add("fluentbit_process_start_time_seconds", "When the process started, in Unix time.", float64(f.started.Unix()), "hostname", host)
	e.add("fluentbit_build_info", "The version, as a label.", 1, "hostname", host, "version", f.Version, "edition", "Sluice")
	all := f.counts()
	for _, kind := range slices.Sorted(maps.Keys(all)) {
		for _, id := range slices.Sorted(maps.Keys(all[kind])) {
			for _, name := range slices.Sorted(maps.Keys(all[kind][id])) {
				e.add("fluentbit_"+string(kind)+"_"+name+"_total", "As in Fluent Bit.", float64(all[kind][id][name]), "name", id)
			}
		}
	}
	e.write(w)
}
