package kubernetes

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice/event"
)

// object is the part of a pod or a namespace that the filter uses, as the API spells it. It never
// changes once it has been stored.
type object struct {
	Metadata struct {
		Name            string    `json:"name"`
		Namespace       string    `json:"namespace,omitempty"`
		UID             string    `json:"uid"`
		ResourceVersion string    `json:"resourceVersion,omitempty"`
		Created         time.Time `json:"creationTimestamp,omitzero"`
		Labels          frozen    `json:"labels,omitzero"`
		Annotations     frozen    `json:"annotations,omitzero"`
		Owners          frozen    `json:"ownerReferences,omitzero"`
	} `json:"metadata"`
	Spec struct {
		NodeName string `json:"nodeName,omitempty"`
	} `json:"spec"`
	Status struct {
		PodIP      string      `json:"podIP,omitempty"`
		Containers []container `json:"containerStatuses,omitempty"`
		Init       []container `json:"initContainerStatuses,omitempty"`
		Ephemeral  []container `json:"ephemeralContainerStatuses,omitempty"`
	} `json:"status"`
}

type container struct {
	Name    string `json:"name"`
	ID      string `json:"containerID,omitempty"`
	Image   string `json:"image,omitempty"`
	ImageID string `json:"imageID,omitempty"`
}

// frozen is any JSON value, in its written order, which events may share.
type frozen struct{ event.Value }

// UnmarshalJSON implements json.Unmarshaler.
func (f *frozen) UnmarshalJSON(data []byte) error {
	v, err := new(event.JSONDecoder).Parse(nil, string(data))
	f.Value = v.Freeze()
	return err
}

// MarshalJSON implements json.Marshaler.
func (f frozen) MarshalJSON() ([]byte, error) { return f.AppendJSON(nil), nil }

// textIn returns the string under a key of an object, or "".
func textIn(object event.Value, key string) string {
	v, _ := object.Object().Get(key)
	text, _ := v.Str()
	return text
}

func (o *object) name() name {
	if o.Metadata.Namespace == "" {
		return name{namespace: o.Metadata.Name}
	}
	return name{o.Metadata.Namespace, o.Metadata.Name}
}

// version orders the states of one object.
func (o *object) version() uint64 {
	n, _ := strconv.ParseUint(o.Metadata.ResourceVersion, 10, 64)
	return n
}

// hasUID also knows a static pod, whose log folder has another uid than its mirror in the API.
func (o *object) hasUID(uid string) bool {
	return o.Metadata.UID == uid || textIn(o.Metadata.Annotations.Value, "kubernetes.io/config.mirror") == uid
}

func (o *object) containers() []container {
	return slices.Concat(o.Status.Containers, o.Status.Init, o.Status.Ephemeral)
}

// container returns the status of the named container, or the zero one.
func (o *object) container(name string) container {
	for _, c := range o.containers() {
		if c.Name == name {
			return c
		}
	}
	return container{}
}

// withoutScheme takes the runtime's name from an id such as containerd://5c3f.
func withoutScheme(id string) string {
	if _, rest, found := strings.Cut(id, "://"); found {
		return rest
	}
	return id
}

// mostIDs bounds the containers that are remembered of a pod that keeps restarting.
const mostIDs = 64

// life is one pod, from its creation to some time after its deletion.
type life struct {
	Object *object `json:"object"`
	// IDs are the containers that it has been seen to have, the oldest first.
	IDs     []string  `json:"containers,omitempty"`
	Deleted time.Time `json:"deleted,omitzero"`

	version uint64
	text    string // Object as JSON, without its version
	used    time.Time
}

func (l *life) noteContainers() {
	for _, c := range l.Object.containers() {
		if id := withoutScheme(c.ID); id != "" && !slices.Contains(l.IDs, id) {
			l.IDs = append(l.IDs, id)
		}
	}
	l.IDs = l.IDs[max(0, len(l.IDs)-mostIDs):]
}

// choose returns the one of a name's pods, the oldest first, that wrote a line at the given time. It
// is sure unless the ref has an id that none of them has reported yet.
func choose(lives []*life, r ref, written time.Time) (chosen *life, sure bool) {
	for _, l := range lives {
		if r.uid != "" && l.Object.hasUID(r.uid) || slices.Contains(l.IDs, r.containerID) {
			return l, true
		}
	}
	if r.uid != "" {
		return nil, false
	}
	for _, l := range lives {
		tooLate := !l.Deleted.IsZero() && written.After(l.Deleted.Add(time.Minute))
		tooEarly := written.Before(l.Object.Metadata.Created)
		// Clocks differ, so a line that seems older than the pod counts against it only if another
		// pod fits, or if the pod is known to run another container.
		hasOther := r.containerID != "" && l.Object.container(r.container).ID != ""
		if tooLate || tooEarly && (chosen != nil || hasOther) {
			continue
		}
		chosen = l
	}
	return chosen, chosen != nil && r.containerID == ""
}
