package netflow

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/plugin"
)

const (
	// maxTemplates and maxFields bound all exporters together. The least recently used go first.
	maxTemplates = 1 << 15
	maxFields    = 1 << 19

	cacheFile    = "sluice_templates.json"
	cacheVersion = 1
	// saveGap is the least time between two writes of the file.
	saveGap = 100 * time.Millisecond
)

// templateKey and fieldSpec are stored in the cache file under these names.
type templateKey struct {
	Exporter netip.Addr `json:"exporter"`
	Version  uint8      `json:"version"`
	Domain   uint32     `json:"domain"`
	ID       uint16     `json:"id"`
}

type fieldSpec struct {
	Enterprise uint32 `json:"enterprise,omitempty"`
	ID         uint16 `json:"id"`
	Length     uint16 `json:"length"`
	Scope      bool   `json:"scope,omitempty"`
}

type storedTemplate struct {
	templateKey
	Fields []fieldSpec `json:"fields"`
}

type storedTemplates struct {
	Format    int              `json:"format"`
	Templates []storedTemplate `json:"templates"`
}

// template is read-only, but for received, which the lock of templates guards.
type template struct {
	specs     []fieldSpec
	fields    []field
	leastSize int
	received  time.Time
}

type field struct {
	element
	length int
}

// templates is safe for concurrent use.
type templates struct {
	*codec
	path string // empty if they are not stored

	mu      sync.Mutex
	known   *simplelru.LRU[templateKey, *template]
	fields  int
	changed bool
	// saved is the latest attempt, and nextSave the time before which there is no other.
	saved, nextSave time.Time
	scheduled       bool
	unsaved         notice.Limiter
	early           earlySets
}

func newTemplates(c *codec, env *plugin.Env) (_ *templates, err error) {
	ts := &templates{codec: c, early: earlySets{account: env.Memory(plugin.State)}}
	ts.known, err = simplelru.NewLRU(maxTemplates, func(_ templateKey, t *template) { ts.fields -= len(t.specs) })
	switch {
	case err != nil:
		return nil, err
	case c.CacheSavePath != "":
		ts.path = filepath.Join(string(c.CacheSavePath), cacheFile)
		if err := ts.load(); err != nil {
			return nil, fmt.Errorf("cannot read the templates in %s; remove the file to learn them again: %w", ts.path, err)
		}
	case env.DataDir != "":
		ts.path = filepath.Join(env.DataDir, "netflow", store.Name(env.PipelineID), store.Name(env.ID), cacheFile)
		if info, _ := os.Stat(ts.path); info == nil || time.Since(info.ModTime()) > c.CacheTTL {
			break // an exporter may have given the ids to other templates since
		}
		if err := ts.load(); err != nil {
			c.log.Warn("cannot read the stored flow templates, and will learn them again", "path", ts.path, "error", err)
		}
	}
	return ts, nil
}

func (ts *templates) load() error {
	data, err := os.ReadFile(ts.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var stored storedTemplates
	if err := cmp.Or(err, json.Unmarshal(data, &stored)); err != nil {
		return err
	}
	if stored.Format != cacheVersion {
		return fmt.Errorf("its format is %d, and this release knows %d", stored.Format, cacheVersion)
	}
	for _, t := range stored.Templates {
		ts.put(t.templateKey, t.Fields)
	}
	ts.changed = false
	return nil
}

// put returns the template, and the sets that have waited for it.
func (ts *templates) put(key templateKey, specs []fieldSpec) (*template, []earlySet) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	t, ok := ts.known.Get(key)
	if !ok || !slices.Equal(t.specs, specs) {
		t = ts.elements.compile(key.Version, specs)
		ts.known.Remove(key)
		ts.known.Add(key, t)
		for ts.fields, ts.changed = ts.fields+len(specs), true; ts.fields > maxFields; {
			ts.known.RemoveOldest()
		}
	}
	t.received = time.Now()
	if time.Since(ts.saved) > ts.CacheTTL/4 { // the file's age tells the next start whether it is stale
		ts.changed = true
	}
	return t, ts.early.take(key, ts.CacheTTL)
}

// getOrHold returns the template of a set. Without one, it keeps the set until that comes.
func (ts *templates) getOrHold(key templateKey, h *header, body string) *template {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if t, ok := ts.known.Get(key); ok && time.Since(t.received) <= ts.CacheTTL {
		return t
	}
	if ts.early.add(key, h, body, ts.CacheTTL) {
		ts.untemplated.Warn(ts.log, "dropped flows that have waited too long, or with too many others, for their template", "sets", ts.early.dropped.Load())
	}
	return nil
}

// saveIfDue stores the templates if they have changed: now, or else once the gap has passed.
func (ts *templates) saveIfDue() {
	if ts.path == "" {
		return
	}
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if !ts.changed || ts.scheduled {
		return
	}
	wait := time.Until(ts.nextSave)
	if wait <= 0 {
		ts.save()
		return
	}
	ts.scheduled = true
	time.AfterFunc(wait, func() {
		ts.mu.Lock()
		defer ts.mu.Unlock()
		ts.scheduled = false
		ts.save()
	})
}

// save needs the lock.
func (ts *templates) save() {
	if !ts.changed || ts.path == "" {
		return
	}
	ts.saved = time.Now()
	stored := storedTemplates{Format: cacheVersion}
	for _, key := range ts.known.Keys() {
		if t, _ := ts.known.Peek(key); time.Since(t.received) <= ts.CacheTTL {
			stored.Templates = append(stored.Templates, storedTemplate{key, t.specs})
		}
	}
	data, err := json.Marshal(stored)
	if err == nil && ts.CacheSavePath == "" {
		err = os.MkdirAll(filepath.Dir(ts.path), 0o700)
	}
	if err == nil {
		err = store.WriteFile(store.OS{}, ts.path, data)
	}
	ts.nextSave = time.Now().Add(max(saveGap, 10*time.Since(ts.saved))) // a large file must not take all the time
	ts.changed = err != nil
	if err != nil {
		ts.unsaved.Warn(ts.log, "cannot store the flow templates, and will try again", "path", ts.path, "error", err)
	}
}
