package elasticsearch

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/delivery/mark"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/internal/text/textfile"
	"github.com/sluice/sluice/internal/wire/elastic"
	"github.com/sluice/sluice/plugin"
)

// searchableAfter is how long a document is given to become searchable, and so how far :present lags.
const searchableAfter = 30 * time.Second

// body returns the query, with last in place of :last_value if a field is tracked.
func (in *input) body(last event.Value) (*event.Object, error) {
	text := in.Query
	if in.mark != nil {
		quoted := string(event.AppendJSONString(nil, cursorText(last)))
		present := time.Now().Add(-searchableAfter).UTC().Format(time.RFC3339Nano)
		text = strings.NewReplacer(":last_value", quoted[1:len(quoted)-1], ":present", present).Replace(text)
	}
	v, err := in.limits.JSON(true).Parse(nil, text)
	if err != nil {
		return nil, fmt.Errorf("the query is not JSON: %w", err)
	}
	if v.Object() == nil {
		return nil, errors.New("the query is not a JSON object")
	}
	return v.Object(), nil
}

func cursorText(v event.Value) string {
	if v.IsNumber() {
		return string(v.AppendJSON(nil))
	}
	return v.Text()
}

// reach takes the last value of a slice.
func (r *run) reach(v event.Value) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !v.IsNull() && (r.reached.IsNull() || isAfter(v, r.reached)) {
		r.reached = v
	}
}

func isAfter(a, b event.Value) bool {
	if a.IsNumber() && b.IsNumber() {
		return eventops.CompareNumbers(a, b) > 0
	}
	first, firstIsTime := event.ParseTime(a.Text())
	second, secondIsTime := event.ParseTime(b.Text())
	if firstIsTime && secondIsTime {
		return first.After(second)
	}
	return a.Text() > b.Text()
}

// cursorFile stores :last_value as Logstash does, as its bare text. The name of the default folder
// has the version of that format.
type cursorFile struct {
	path, seed string
	// inherited is Logstash's default file, which is read while path does not exist. It is set only if
	// path is in a folder of our own.
	inherited string
	lock      io.Closer
}

func newCursorFile(o Search, nodes []*elastic.Node, env *plugin.Env) *cursorFile {
	c := &cursorFile{path: o.LastRunPath, seed: o.TrackingSeed}
	if c.path == "" {
		sum := sha256.Sum256([]byte(ownerOf(o, nodes, env) + "\x00" + o.Index + "\x00" + strings.Join(o.TrackingField.Keys(), "\x00")))
		c.path = filepath.Join(env.DataDir, "search_input", "v1", store.Name(env.PipelineID), hex.EncodeToString(sum[:8]), "last_run_value")
		c.inherited = filepath.Join(env.DataDir, "plugins", "inputs", "elasticsearch", env.PipelineID, "last_run_value")
		taken := plugin.Share(env, cursorPathsKey{}, func() map[string]bool { return map[string]bool{} })
		if taken[c.path] && load.SiteOf(env).Vertex.Generated {
			env.Errorf(plugin.CodeInvalidOption, env.At("tracking_field"), "another input tracks the same search, so the two would share one :last_value").
				Hintf("give each an id")
		}
		taken[c.path] = true
	}
	return c
}

type cursorPathsKey struct{}

// ownerOf tells an input from the others of its pipeline. A generated id would not do, since it
// changes with every option, such as schedule.
func ownerOf(o Search, nodes []*elastic.Node, env *plugin.Env) string {
	if !load.SiteOf(env).Vertex.Generated {
		return env.ID
	}
	var hosts []string
	for _, n := range nodes {
		hosts = append(hosts, n.URL.Host+n.URL.Path)
	}
	slices.Sort(hosts)
	return strings.Join(hosts, ",") + "\x00" + strings.Join(strings.Fields(o.Query), " ")
}

// Load implements mark.Store.
func (c *cursorFile) Load() (v event.Value, err error) {
	if c.inherited != "" {
		if c.lock, err = store.Acquire(store.OS{}, filepath.Dir(c.path)); err != nil {
			return v, err
		}
	}
	text, err := textfile.Read(c.path)
	if errors.Is(err, fs.ErrNotExist) && c.inherited != "" {
		text, err = textfile.Read(c.inherited)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return v, errors.Join(fmt.Errorf("cannot read :last_value: %w", err), c.Release())
	}
	if text = strings.TrimSpace(text); text == "" {
		text = c.seed
	}
	return event.String(text), nil
}

// Save implements mark.Store.
func (c *cursorFile) Save(v event.Value) error { return mark.WriteFile(c.path, []byte(cursorText(v))) }

// Release implements mark.Store.
func (c *cursorFile) Release() error {
	if c.lock == nil {
		return nil
	}
	return c.lock.Close()
}
