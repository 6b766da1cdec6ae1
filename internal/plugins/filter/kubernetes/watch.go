package kubernetes

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/url"
	"strconv"
	"time"

	"github.com/sluice/sluice/internal/backoff"
)

const pageSize = 100

// follow lists the node's pods and watches them, again and again, until ctx ends.
func (s *objects) follow(ctx context.Context) {
	retry := backoff.Retry{First: 250 * time.Millisecond, Most: 30 * time.Second}
	var version string // where the next watch goes on; empty if the pods must be listed
	for {
		var err error
		began := time.Now()
		if version == "" {
			version, err = s.list(ctx)
		}
		if err == nil {
			version, err = s.watch(ctx, version)
		}
		if ctx.Err() != nil {
			return
		}
		if errors.Is(err, errExpired) {
			s.log.Debug("listing the pods again", "reason", err)
			version = ""
		} else if err != nil {
			s.setWatchBroken(true)
			s.failures.Warn(s.log, "cannot watch the node's pods; events go on with what is known", "node", s.NodeName, "error", err)
		}
		if time.Since(began) > requestTimeout {
			retry.Reset()
		}
		if !retry.Wait(ctx.Done()) {
			return
		}
	}
}

func (s *objects) podsURL(query url.Values) string {
	query.Set("fieldSelector", "spec.nodeName="+s.NodeName)
	return s.api.URL + "/api/v1/pods?" + query.Encode()
}

// list stores the node's pods, takes those that are missing for deleted, and returns the list's version.
func (s *objects) list(ctx context.Context) (version string, err error) {
	listed := map[string]bool{}
	query := url.Values{"limit": {strconv.Itoa(pageSize)}}
	for {
		var page podList
		if err := s.api.get(ctx, s.podsURL(query), &page); err != nil {
			return "", err
		}
		for _, o := range page.Items {
			listed[o.Metadata.UID] = true
			s.watched(&o, false)
		}
		if page.Metadata.Continue == "" {
			s.deleteOthers(listed)
			return page.Metadata.ResourceVersion, nil
		}
		query.Set("continue", page.Metadata.Continue)
	}
}

// watch applies the changes after a version until the server ends the watch, and returns the
// version that it has reached.
func (s *objects) watch(ctx context.Context, version string) (reached string, err error) {
	seconds := 300 + rand.IntN(300) // so that the nodes do not all come back together
	ctx, cancel := context.WithTimeout(ctx, time.Duration(seconds)*time.Second+requestTimeout)
	defer cancel()
	body, err := s.api.stream(ctx, s.podsURL(url.Values{
		"watch": {"true"}, "allowWatchBookmarks": {"true"}, "resourceVersion": {version}, "timeoutSeconds": {strconv.Itoa(seconds)},
	}))
	if err != nil {
		return version, err
	}
	defer body.Close()
	s.setWatchBroken(false)
	limited := &io.LimitedReader{R: body}
	changes := json.NewDecoder(limited)
	for {
		var change struct {
			Type   string          `json:"type"`
			Object json.RawMessage `json:"object"`
		}
		limited.N = s.api.maxBytes
		if err := changes.Decode(&change); errors.Is(err, io.EOF) {
			return version, nil
		} else if err != nil {
			return version, err
		}
		if change.Type == "ERROR" { // 410 above all, but a new list mends the others too
			return "", fmt.Errorf("%w: %s", errExpired, change.Object)
		}
		o := new(object)
		if err := json.Unmarshal(change.Object, o); err != nil {
			return "", err
		}
		version = o.Metadata.ResourceVersion
		if change.Type != "BOOKMARK" {
			s.watched(o, change.Type == "DELETED")
		}
	}
}
