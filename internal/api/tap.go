package api

import (
	"cmp"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/sluice/sluice/event"
)

// private guards a route that shows events or runs them: it refuses other sites' pages, and off
// loopback it needs auth.
func (h *handler) private(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch {
		case crossOrigin(r):
			fail(w, r, &failure{http.StatusForbidden, "cross-origin requests are refused"})
		case h.guard.exposed():
			fail(w, r, &failure{http.StatusForbidden, "tap and trace show events, so off loopback they need api.auth.type basic"})
		default:
			next(w, r)
		}
	}
}

func crossOrigin(r *http.Request) bool {
	if site := r.Header.Get("Sec-Fetch-Site"); site != "" {
		return site != "same-origin" && site != "none"
	}
	origin, err := url.Parse(r.Header.Get("Origin"))
	return r.Header.Get("Origin") != "" && (err != nil || origin.Host != r.Host)
}

// tapGather is how long samples may gather after a write, so that a fast tap does not cost a
// wake-up and a system call for each.
const tapGather = 20 * time.Millisecond

// tap streams samples as JSON lines, until the client leaves or the pipeline ends.
func (h *handler) tap(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	watch := h.Watch(query.Get("pipeline"))
	if watch == nil {
		fail(w, r, &failure{http.StatusNotFound, "name one of the running pipelines"})
		return
	}
	rate, err := strconv.Atoi(cmp.Or(query.Get("rate"), "10"))
	if err != nil {
		fail(w, r, &failure{http.StatusBadRequest, "rate takes a number of events a second"})
		return
	}
	tap, err := watch.Tap(query.Get("vertex"), query.Get("to"), rate)
	if err != nil {
		fail(w, r, &failure{http.StatusNotFound, err.Error()})
		return
	}
	defer tap.Close()
	w.Header().Set("Content-Type", "application/x-ndjson")
	stream := http.NewResponseController(w)
	_ = stream.SetReadDeadline(time.Time{}) // or else the server's own would end a quiet stream
	for line := []byte{}; ; {
		_ = stream.SetWriteDeadline(time.Now().Add(writeTimeout))
		if _, err := w.Write(line); err != nil {
			return
		}
		if len(tap.Events) == 0 {
			if stream.Flush() != nil {
				return
			}
			time.Sleep(tapGather)
		}
		select {
		case <-r.Context().Done():
			return
		case sample, open := <-tap.Events:
			if !open {
				return
			}
			line = event.AppendJSONString(append(line[:0], `{"from":`...), sample.From)
			line = event.AppendJSONString(append(line, `,"to":`...), sample.To)
			line = append(append(append(line, `,"event":`...), sample.JSON...), "}\n"...)
		}
	}
}
