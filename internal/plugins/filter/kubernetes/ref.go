package kubernetes

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/internal/lang/regex"
	"github.com/sluice/sluice/plugin"
)

// The kubelet's two kinds of path: the links in /var/log/containers, and the files in /var/log/pods.
// The first also fits a tag that Fluent Bit has made of such a path.
const (
	linkPattern = `(?<pod_name>[a-z0-9][-a-z0-9.]*)_(?<namespace_name>[^_/]+)_(?<container_name>[^/]+)-(?<docker_id>[a-z0-9]{64})\.log$`
	filePattern = `(?:^|[/\\])(?<namespace_name>[^_/\\]+)_(?<pod_name>[^_/\\]+)_(?<pod_id>[^_/\\]+)[/\\](?<container_name>[^/\\]+)[/\\]\d+\.log[^/\\]*$`
)

// name is a pod's name or, without a pod, a namespace's. Several pods may have it, one after another.
type name struct{ namespace, pod string }

// ref is what a source says of its container. Any part may be empty.
type ref struct {
	name
	uid, container, containerID, imageID string
	// ofNamespace says that it is the namespace that is wanted.
	ofNamespace bool
}

// valid reports whether the API could have such an object. Its names are then safe in a path.
func (r ref) valid() bool { return validName(r.namespace) && (r.ofNamespace || validName(r.pod)) }

func validName(text string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyz0123456789-."
	return text != "" && len(text) <= 253 && text[0] != '.' && strings.Trim(text, letters) == ""
}

// refReader finds a ref in a source.
type refReader struct {
	skip     int
	patterns []*record.Regexp
}

func newRefReader(o Options, env *plugin.Env) *refReader {
	patterns := []string{linkPattern, filePattern}
	if o.Pattern != "" {
		patterns = []string{o.Pattern}
	}
	r := &refReader{skip: len(o.SourcePrefix)}
	for _, pattern := range patterns {
		re, err := record.Compile(pattern, env.Limits.RegexSteps)
		if err != nil {
			env.Errorf(plugin.CodeInvalidOption, env.At("pattern"), "%v", err)
			continue
		}
		if o.Pod == "api" && (!slices.Contains(re.GroupNames(), "pod_name") || !slices.Contains(re.GroupNames(), "namespace_name")) {
			env.Errorf(plugin.CodeInvalidOption, env.At("pattern"), "the pattern needs the groups pod_name and namespace_name")
		}
		r.patterns = append(r.patterns, re)
	}
	return r
}

// read returns the zero ref for a source that fits no pattern.
func (r *refReader) read(source string) (found ref) {
	text := source[min(r.skip, len(source)):]
	parts := map[string]*string{
		"namespace_name": &found.namespace, "pod_name": &found.pod, "pod_id": &found.uid,
		"container_name": &found.container, "docker_id": &found.containerID, "container_hash": &found.imageID,
	}
	var search record.Search
	for _, re := range r.patterns {
		fits := search.Find(re, text, func(m *regex.Matcher) {
			for n, group := range re.GroupNames() {
				if part := parts[group]; part != nil {
					*part = cmp.Or(*part, record.Group(m, text, n))
				}
			}
		})
		if fits {
			break
		}
	}
	return found
}
