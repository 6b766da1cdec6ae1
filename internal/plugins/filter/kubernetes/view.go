package kubernetes

import (
	"cmp"
	"strings"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/record"
)

// view is what the events of one source get. It never changes: a pod that does gets a new view.
type view struct {
	source string
	ref    ref
	// named says that the source names a pod.
	named          bool
	pod, namespace *object
	// fields and namespaceFields are frozen, or null if there is nothing to add.
	fields, namespaceFields event.Value
	wishes                  wishes
}

func (f *filter) newView(source string, r ref, pod, namespace *object) *view {
	v := &view{source: source, ref: r, named: r != ref{} || f.Pod == "dummy", pod: pod, namespace: namespace}
	if pod != nil {
		v.wishes = f.logs.wishesOf(pod, r.container)
	}
	switch {
	case f.Pod == "dummy":
		v.fields = fieldsOf("dummy", time.Now().Format(time.ANSIC))
	case f.Format == "nested":
		v.fields = f.nested(r, cmp.Or(pod, &object{}), cmp.Or(namespace, &object{}))
	case pod != nil || f.Pod == "source":
		v.fields = f.flat(r, cmp.Or(pod, &object{}))
	}
	if f.Format == "fluent_bit" && namespace != nil {
		v.namespaceFields = fieldsOf("name", r.namespace,
			"labels", only(f.NamespaceLabels, namespace.Metadata.Labels),
			"annotations", withoutManifest(only(f.NamespaceAnnotations, namespace.Metadata.Annotations)))
	}
	v.fields, v.namespaceFields = v.fields.Freeze(), v.namespaceFields.Freeze()
	return v
}

// size estimates the view's memory. It may be the last to keep its pod.
func (v *view) size() int {
	return 512 + len(v.source) + bytesOf(string(v.namespaceFields.AppendJSON(v.fields.AppendJSON(nil))))
}

func (f *filter) nested(r ref, pod, namespace *object) event.Value {
	if f.Pod == "none" {
		r = ref{name: name{namespace: r.namespace}}
	}
	c := pod.container(r.container)
	var owner, deployment event.Value
	if f.Owner {
		owner, deployment = ownerOf(pod)
	}
	return fieldsOf(
		"namespace", r.namespace,
		"pod", fieldsOf("name", r.pod, "uid", cmp.Or(pod.Metadata.UID, r.uid), "ip", pod.Status.PodIP),
		"container", fieldsOf("name", r.container, "id", cmp.Or(r.containerID, withoutScheme(c.ID)), "image", c.Image),
		"node", fieldsOf("name", pod.Spec.NodeName),
		"labels", only(f.Labels, pod.Metadata.Labels),
		"annotations", withoutManifest(only(f.Annotations, pod.Metadata.Annotations)),
		"owner", owner,
		"deployment", deployment,
		"namespace_labels", only(f.NamespaceLabels, namespace.Metadata.Labels),
		"namespace_annotations", withoutManifest(only(f.NamespaceAnnotations, namespace.Metadata.Annotations)),
	)
}

// flat returns the fields as Fluent Bit has them.
func (f *filter) flat(r ref, pod *object) event.Value {
	c := pod.container(r.container)
	return fieldsOf(
		"pod_name", r.pod,
		"namespace_name", r.namespace,
		"pod_id", pod.Metadata.UID,
		"labels", only(f.Labels, pod.Metadata.Labels),
		"annotations", withoutManifest(only(f.Annotations, pod.Metadata.Annotations)),
		"ownerReferences", only(f.Owner, pod.Metadata.Owners),
		"host", pod.Spec.NodeName,
		"pod_ip", pod.Status.PodIP,
		"container_name", r.container,
		"docker_id", cmp.Or(r.containerID, withoutScheme(c.ID)),
		"container_hash", cmp.Or(r.imageID, withoutScheme(c.ImageID)),
		"container_image", c.Image,
	)
}

// ownerOf returns the pod's controller, or else its first owner. A Deployment names its ReplicaSets
// after itself and the hash of their template.
func ownerOf(pod *object) (owner, deployment event.Value) {
	var chosen event.Value
	for i, candidate := range pod.Metadata.Owners.Items() {
		controller, _ := candidate.Object().Get("controller")
		if i == 0 || controller.Bool() {
			chosen = candidate
		}
	}
	kind, ownerName := textIn(chosen, "kind"), textIn(chosen, "name")
	hash := textIn(pod.Metadata.Labels.Value, "pod-template-hash")
	if stem, found := strings.CutSuffix(ownerName, "-"+hash); found && kind == "ReplicaSet" {
		deployment = fieldsOf("name", stem)
	}
	return fieldsOf("kind", kind, "name", ownerName), deployment
}

// withoutManifest leaves out the copy of the whole object that kubectl apply keeps, which is large
// and holds the containers' environment.
func withoutManifest(annotations event.Value) event.Value {
	kept := record.Edit(nil, annotations.Object(), func(f *event.Field) bool {
		return f.Key != "kubectl.kubernetes.io/last-applied-configuration"
	})
	if kept.Len() == 0 {
		return event.Null()
	}
	return kept.Value()
}

func only(wanted bool, v frozen) event.Value {
	if !wanted {
		return event.Null()
	}
	return v.Value
}

// fieldsOf makes an object of keys and values in turn, each value a string or an event.Value. It
// leaves out those that are empty or null, and returns null if none is left.
func fieldsOf(pairs ...any) event.Value {
	var heap *event.Arena
	o := heap.Object(len(pairs) / 2)
	for i := 0; i < len(pairs); i += 2 {
		v, _ := pairs[i+1].(event.Value)
		if text, _ := pairs[i+1].(string); text != "" {
			v = event.String(text)
		}
		if !v.IsNull() {
			o.Set(heap, pairs[i].(string), v)
		}
	}
	if o.Len() == 0 {
		return event.Null()
	}
	return o.Value()
}
