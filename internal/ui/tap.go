package ui

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/engine"
)

// A page asks for its samples a few times a second. It holds no stream, since a browser has only
// six connections to a host for all its tabs.

const (
	// tapLease is how long a tap stays open for a page that has stopped asking.
	tapLease   = 5 * time.Second
	maxViewers = 64
)

// viewers holds the pages' taps, by the name that each page has made up for itself.
type viewers struct {
	mu     sync.Mutex
	byName map[string]*viewer
}

type viewer struct {
	tapTarget
	tap   *engine.Tap
	lease *time.Timer
}

// tapTarget is what a page taps. When any of it changes, the page gets a new tap.
type tapTarget struct {
	watch      *engine.Watch
	vertex, to string
	rate       int
	// turn changes when the page resumes, and wants nothing from before.
	turn string
}

// tapSample is an engine.Tapped for the page. Event is a text, so that the page can copy it exactly.
type tapSample struct {
	From   string  `json:"from"`
	To     string  `json:"to"`
	At     float64 `json:"at"`
	Event  string  `json:"event"`
	Origin origin  `json:"origin"`
}

// origin is what the page sends back to have the sample traced.
type origin struct {
	From   string `json:"from"`
	To     string `json:"to"`
	Record []byte `json:"record"`
}

// tap answers with the samples that have come since the page last asked.
func (u *UI) tap(q request) (any, error) {
	all := u.Pipelines()
	i, err := q.find(all)
	if err != nil {
		return nil, err
	}
	query := q.URL.Query()
	rate, err := strconv.Atoi(query.Get("rate"))
	if err != nil {
		return nil, errors.New("rate takes a number of events a second")
	}
	var terms []fieldTerm
	if err := json.Unmarshal([]byte(cmp.Or(query.Get("fields"), "[]")), &terms); err != nil {
		return nil, fmt.Errorf("read the filter: %w", err)
	}
	tap, err := u.viewers.renew(query.Get("viewer"), tapTarget{all[i].Watch, query.Get("vertex"), query.Get("to"), rate, query.Get("turn")})
	if err != nil {
		return nil, err
	}
	tap.Keep(testOf(terms))
	samples, ended := waiting(tap)
	return object{"samples": samples, "passed": tap.Passed(), "ended": ended}, nil
}

// waiting takes the samples that a tap holds.
func waiting(tap *engine.Tap) (samples []tapSample, ended bool) {
	samples = []tapSample{}
	for range cap(tap.Events) {
		select {
		case next, open := <-tap.Events:
			if !open {
				return samples, true
			}
			samples = append(samples, fromTapped(next))
		default:
			return samples, false
		}
	}
	return samples, false
}

func fromTapped(t engine.Tapped) tapSample {
	return tapSample{t.From, t.To, seconds(t.At), string(t.JSON), origin{t.Origin.From(), t.Origin.To, t.Origin.Record}}
}

// renew returns a page's tap, which it opens if need be, and extends its lease.
func (all *viewers) renew(name string, wanted tapTarget) (*engine.Tap, error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if old := all.byName[name]; old != nil {
		if old.lease.Stop() && old.tapTarget == wanted {
			old.lease.Reset(tapLease)
			return old.tap, nil
		}
		old.tap.Close()
		delete(all.byName, name)
	}
	if len(all.byName) >= maxViewers {
		return nil, refuse(http.StatusTooManyRequests, "%d pages are tapping already; pause or close one", maxViewers)
	}
	tap, err := wanted.watch.TapWithOrigins(wanted.vertex, wanted.to, wanted.rate)
	if err != nil {
		return nil, err
	}
	v := &viewer{tapTarget: wanted, tap: tap}
	v.lease = time.AfterFunc(tapLease, func() { all.expire(name, v) })
	if all.byName == nil {
		all.byName = map[string]*viewer{}
	}
	all.byName[name] = v
	return tap, nil
}

func (all *viewers) expire(name string, v *viewer) {
	all.mu.Lock()
	defer all.mu.Unlock()
	v.tap.Close()
	if all.byName[name] == v {
		delete(all.byName, name)
	}
}
