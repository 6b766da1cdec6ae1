// Package kubernetes is the filter that adds to a container's log lines what the Kubernetes API
// knows of its pod.
//
// The text of a source field, such as a file's path, gives a ref. Its pod is found among the objects, and
// a view holds the frozen fields that all the events of that source share.
package kubernetes

import (
	"context"
	_ "embed"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/cache"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	Source       event.Path `opt:"source" default:"[@metadata][path]" help:"The field that holds the path of the container's log file."`
	SourcePrefix string     `opt:"source_prefix,advanced" help:"As many bytes as this text has are left out at the start of the source."`
	Pattern      string     `opt:"pattern,advanced" help:"A regular expression for a source that is not one of the kubelet's paths. It has the groups namespace_name and pod_name, and may have container_name, docker_id, container_hash and pod_id."`
	Target       event.Path `opt:"target" default:"kubernetes" help:"The field that gets the metadata."`
	Format       string     `opt:"format" default:"nested" enum:"nested,fluent_bit" help:"The names of the fields: nested, as in [pod][name], or Fluent Bit's, as in [pod_name]."`

	Labels               bool   `opt:"labels" default:"true" help:"Whether to add the pod's labels."`
	Annotations          bool   `opt:"annotations" default:"true" help:"Whether to add the pod's annotations."`
	Owner                bool   `opt:"owner" default:"true" help:"Whether to add the pod's owner."`
	NamespaceLabels      bool   `opt:"namespace_labels" help:"Whether to add the namespace's labels. This needs the right to get namespaces."`
	NamespaceAnnotations bool   `opt:"namespace_annotations" help:"Whether to add the namespace's annotations. This needs the right to get namespaces."`
	Pod                  string `opt:"pod,advanced" default:"api" enum:"api,source,dummy,none" help:"Where the pod's fields come from: the API, only the names in the source, Fluent Bit's dummy metadata, or nowhere."`

	NodeName         string        `opt:"node_name" help:"The node whose pods are watched; by default the variable NODE_NAME. Without one, each pod is fetched when its first line comes."`
	Wait             time.Duration `opt:"wait" default:"2" min:"0" help:"How long the first line of an unknown pod waits for it."`
	KeepDeleted      time.Duration `opt:"keep_deleted" default:"10 minutes" min:"0" help:"How long a pod is remembered after it has been deleted."`
	Refresh          time.Duration `opt:"refresh_interval,advanced" default:"5 minutes" min:"0" help:"How often a pod that is not watched is fetched again; 0 is never."`
	NamespaceRefresh time.Duration `opt:"namespace_refresh_interval,advanced" default:"15 minutes" min:"0" help:"How often a namespace is fetched again; 0 is never."`
	TagOnFailure     []string      `opt:"tag_on_failure" default:"_kubernetesfailure" help:"The tags for an event whose pod is unknown."`

	APIOptions
	LogOptions
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineFilter("kubernetes", doc, newFilter) }

// mostViews is many times the containers that a node can run.
const mostViews = 8192

type filter struct {
	Options
	env       *plugin.Env
	refs      *refReader
	logs      *logReader
	api       *api
	objects   *objects
	allowance *cache.Allowance
	views     *cache.Cache[string, *view]
	strangers notice.Limiter
	// namespaceTarget is where Fluent Bit's format has the namespace: beside the target.
	namespaceTarget event.Path
}

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	if o.Source.IsZero() || o.Target.IsZero() {
		return nil, errors.New("source and target must each name a field")
	}
	if !env.IsSet("node_name") {
		o.NodeName = os.Getenv("NODE_NAME")
	}
	if o.Pod != "api" || o.KubeletURL != "" {
		o.NodeName = ""
	}
	f := &filter{Options: o, env: env, refs: newRefReader(o, env), logs: newLogReader(o, env), api: newAPI(o.APIOptions, env)}
	f.objects = newObjects(o, f.api, env)
	f.objects.file = filepath.Join(env.DataDir, "plugins", "filters", "kubernetes", store.Name(env.PipelineID), store.Name(o.NodeName)+"_"+store.Name(env.ID))
	f.allowance = cache.NewAllowance(env)
	f.views = cache.New[string, *view](mostViews, f.allowance)

	keys := append([]string(nil), o.Target.Keys()...)
	keys[len(keys)-1] += "_namespace"
	f.namespaceTarget = event.PathOf(keys...)
	if o.MergeLog {
		env.Sets(event.Path{})
	}
	env.Sets(o.Target, f.namespaceTarget)
	return f, nil
}

// Start starts the watch, and does not wait for the API.
func (f *filter) Start(context.Context) error {
	if err := f.api.open(); err != nil {
		return err
	}
	return f.objects.start()
}

// Close ends the watch and the requests.
func (f *filter) Close() error {
	f.objects.stop()
	f.api.close()
	return f.allowance.Close()
}

// viewOf returns the view of a source as its pod is now. It may wait for a pod that is unknown.
func (f *filter) viewOf(ctx context.Context, source string, e *event.Event) *view {
	old, seen := f.views.Get(source)
	if !seen {
		source = strings.Clone(source)
		old = &view{source: source, ref: f.refs.read(source)}
	}
	written, _ := e.Timestamp()
	pod, namespace := old.pod, old.namespace
	if f.Pod == "api" {
		pod = f.objects.find(ctx, old.ref, written, pod)
	}
	if f.NamespaceLabels || f.NamespaceAnnotations {
		namespace = f.objects.find(ctx, ref{name: name{namespace: old.ref.namespace}, ofNamespace: true}, written, namespace)
	}
	if seen && pod == old.pod && namespace == old.namespace {
		return old
	}
	v := f.newView(old.source, old.ref, pod, namespace)
	if !v.named {
		f.strangers.Warn(f.env.Log, "the source names no pod, so its events get no metadata", "field", f.Source.String(), "text", notice.Excerpt(source))
	}
	f.views.Put(v.source, v, v.size())
	return v
}

// Fork implements plugin.Forker.
func (f *filter) Fork() plugin.Filter {
	return &worker{filter: f, inBatch: map[string]*view{}, json: f.env.Limits.JSON(false)}
}

// Process implements plugin.Filter.
func (f *filter) Process(ctx context.Context, b *plugin.Batch) error { return f.Fork().Process(ctx, b) }

// worker looks up each source once a batch.
type worker struct {
	*filter
	inBatch map[string]*view
	json    *event.JSONDecoder
}

// Process implements plugin.Filter.
func (w *worker) Process(ctx context.Context, b *plugin.Batch) error {
	clear(w.inBatch)
	var v *view
	for e := range b.All() {
		source, _ := e.Text(w.Source)
		if v == nil || v.source != source {
			v = w.inBatch[source]
		}
		if v == nil {
			v = w.viewOf(ctx, source, e)
			w.inBatch[v.source] = v
			if err := ctx.Err(); err != nil {
				b.Fail(e, err)
				break
			}
		}
		w.enrich(b, e, v)
	}
	return nil
}

func (w *worker) enrich(b *plugin.Batch, e *event.Event, v *view) {
	if !v.named {
		b.Fail(e, nil, w.TagOnFailure...)
		return
	}
	wish := v.wishes.of(e)
	if wish.exclude {
		b.Drop()
		return
	}
	if w.MergeLog {
		w.logs.merge(e, wish, w.json)
	}
	var err error
	if !v.fields.IsNull() {
		err = e.Set(w.Target, v.fields)
	}
	if err == nil && !v.namespaceFields.IsNull() {
		err = e.Set(w.namespaceTarget, v.namespaceFields)
	}
	if err != nil || v.pod == nil && w.Pod == "api" {
		b.Fail(e, err, w.TagOnFailure...)
		return
	}
	b.Matched(e)
}
