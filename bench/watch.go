//go:build unix

package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/engine"
)

// watch times parse without the API, with the API and nobody watching, and with a tap on grok at
// the highest rate. The viewer is this process, so its own CPU time does not count.
func (b *bench) watch() error {
	address, err := freeAddress()
	if err != nil {
		return err
	}
	withAPI := b.job("parse", "--api.http.port", strconv.Itoa(address.Port))
	tapped := func() (sample, error) {
		ctx, cancel := context.WithCancel(context.Background())
		samples := make(chan int)
		go func() { samples <- tapGrok(ctx, "http://"+address.String()) }()
		s, err := b.runSluice(withAPI)
		cancel()
		if <-samples == 0 && err == nil {
			err = errors.New("the tap saw no event; give more -lines")
		}
		return s, err
	}
	_, err = b.table("Watching", b.timed("No API", b.job("parse", "--api.enabled=false")), b.timed("Nobody watching", withAPI), contender{"A tap open", tapped})
	return err
}

// tapGrok waits for the pipeline, and counts the samples of its grok filter until it ends.
func tapGrok(ctx context.Context, base string) (samples int) {
	get := func(path string, read func(*http.Response)) {
		if request, err := http.NewRequestWithContext(ctx, http.MethodGet, base+path, nil); err == nil {
			if response, err := http.DefaultClient.Do(request); err == nil {
				defer response.Body.Close()
				if response.StatusCode == http.StatusOK {
					read(response)
				}
			}
		}
	}
	var overview api.Overview
	for ; len(overview.Pipelines) == 0; time.Sleep(2 * time.Millisecond) {
		if ctx.Err() != nil {
			return 0
		}
		get("/_sluice/top", func(r *http.Response) { _ = json.NewDecoder(r.Body).Decode(&overview) }) // or else it tries again
	}
	for _, v := range overview.Pipelines[0].Vertices {
		if v.Component == "filter-grok" {
			get(fmt.Sprintf("/_sluice/tap?rate=%d&vertex=%s", engine.MaxTapRate, url.QueryEscape(v.ID)), func(r *http.Response) {
				for lines := bufio.NewScanner(r.Body); lines.Scan(); {
					samples++
				}
			})
		}
	}
	return samples
}
