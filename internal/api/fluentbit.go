package api

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/monitor"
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
	f, mux := &fluentBit{c, time.Now()}, http.NewServeMux()
	for path, answer := range map[string]func() any{
		"/{$}": func() any {
			return object{"fluent-bit": object{"version": c.Version, "edition": "Sluice", "flags": []string{}}}
		},
		"/api/v1/uptime":  f.uptime,
		"/api/v1/storage": f.storage,
		"/api/v1/metrics": func() any { return f.counts() },
		"/api/v2/reload":  func() any { return object{"hot_reload_count": f.reloads()} },
	} {
		mux.HandleFunc("GET "+path, func(w http.ResponseWriter, _ *http.Request) { answerJSON(w, http.StatusOK, answer()) })
	}
	for _, path := range []string{"/api/v1/metrics/prometheus", "/api/v2/metrics/prometheus", "/api/v2/metrics"} {
		mux.HandleFunc("GET "+path, f.prometheus())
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
	return f.serve(c.Settings.FluentBitAddress, mux, "Fluent Bit's endpoints")
}

// StartExporter serves Fluent Bit's metrics alone, on api.fluent_bit.exporter.address, until Close.
func StartExporter(c Config) (*Server, error) {
	var labels []string
	for _, label := range c.Settings.ExporterLabels {
		name, value, _ := strings.Cut(label, "=")
		labels = append(labels, name, value)
	}
	f, mux := &fluentBit{c, time.Now()}, http.NewServeMux()
	mux.HandleFunc("GET /metrics", f.prometheus(labels...))
	return f.serve(c.Settings.ExporterAddress, mux, "the exporter's endpoints")
}

func (f *fluentBit) serve(address string, mux *http.ServeMux, what string) (*Server, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%s cannot listen: %w", what, err)
	}
	url := "http://" + listener.Addr().String()
	f.Log.Info(what+" are listening", "address", url)
	return newServer(listener, url, mux, f.Log), nil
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
