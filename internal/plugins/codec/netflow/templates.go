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
)

const (
	// maxTemplates and maxFields bound all exporters together. The least recently used go first.
	maxTemplates = 1 << 15
	maxFields    = 1 << 19

	cacheFile    = "sluice_templates.json"
	cacheVersion = 1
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
	saved   time.Time // the latest attempt
	unsaved notice.Limiter
}

func newTemplates(c *codec) (_ *templates, err error) {
	ts := &templates{codec: c}
	ts.known, err = simplelru.NewLRU(maxTemplates, func(_ templateKey, t *template) { ts.fields -= len(t.specs) })
	if err != nil || c.CacheSavePath == "" {
		return ts, err
	}
	ts.path = filepath.Join(string(c.CacheSavePath), cacheFile)
	data, err := os.ReadFile(ts.path)
	if errors.Is(err, fs.ErrNotExist) {
		return ts, nil
	}
	var stored storedTemplates
	if err = cmp.Or(err, json.Unmarshal(data, &stored)); err == nil && stored.Format != cacheVersion {
		err = fmt.Errorf("its format is %d, and this release knows %d", stored.Format, cacheVersion)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the templates in %s; remove the file to learn them again: %w", ts.path, err)
	}
	for _, t := range stored.Templates {
		ts.put(t.templateKey, t.Fields)
	}
	ts.changed = false
	return ts, nil
}

func (ts *templates) put(key templateKey, specs []fieldSpec) {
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
}

func (ts *templates) get(key templateKey) *template {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if t, ok := ts.known.Get(key); ok && time.Since(t.received) <= ts.CacheTTL {
		return t
	}
	return nil
}

// saveIfDue stores the templates if they have changed, and at most once a second.
func (ts *templates) saveIfDue() {
	if ts.path == "" {
		return
	}
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if !ts.changed || time.Since(ts.saved) < time.Second {
		return
	}
	stored := storedTemplates{Format: cacheVersion}
	for _, key := range ts.known.Keys() {
		if t, _ := ts.known.Peek(key); time.Since(t.received) <= ts.CacheTTL {
			stored.Templates = append(stored.Templates, storedTemplate{key, t.specs})
		}
	}
	data, err := json.Marshal(stored)
	if err == nil {
		err = store.WriteFile(store.OS{}, ts.path, data)
	}
	if ts.saved, ts.changed = time.Now(), err != nil; err != nil {
		ts.unsaved.Warn(ts.log, "cannot store the flow templates, and will try again", "path", ts.path, "error", err)
	}
}
