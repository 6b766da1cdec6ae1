//go:build services

package elasticsearch

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/wire/elastic/elastictest"
	"github.com/sluice/sluice/plugin/plugintest"
)

const (
	cluster = elastictest.Elasticsearch
	// asWriter is a user who may only write to indices called granted-* that exist already.
	asWriter = `"user":"sluice","password":"sluice-secret",`
)

func startReal(t *testing.T, options string, args ...any) *plugintest.Instance {
	t.Helper()
	return plugintest.Start(t, plugintest.NewLoader(t, Spec()), fmt.Sprintf(`{"hosts":%q,%s}`, elastictest.Proxy(t), fmt.Sprintf(options, args...)))
}

func wantCount(t *testing.T, index, query string, want int) {
	t.Helper()
	if got := len(cluster.Search(t, index, query)); got != want {
		t.Errorf("%d documents match %s, want %d", got, query, want)
	}
}

// freshAlias returns a name for a rollover alias, whose template is deleted when the test ends.
func freshAlias(t *testing.T) string {
	alias := cluster.Name(t, "alias")
	t.Cleanup(func() { cluster.Do(t, "DELETE", "/_index_template/"+alias, "", "acknowledged") })
	return alias
}

func TestRealContract(t *testing.T) {
	plugintest.Output(t, func(t *testing.T) plugintest.Destination {
		index := cluster.Name(t, "contract")
		cluster.Do(t, "PUT", "/"+index, "", "acknowledged")
		block := func(on bool) {
			cluster.Do(t, "PUT", "/"+index+"/_settings", fmt.Sprintf(`{"index.blocks.write":%t}`, on), "acknowledged")
		}
		return plugintest.Destination{
			Output: startReal(t, `"index":%q,"manage_template":false`, index),
			Received: func() (messages []string) {
				for _, source := range cluster.Search(t, index, "*") {
					message, _ := source.Get("message")
					messages = append(messages, message.Text())
				}
				return messages
			},
			Break: func() func() {
				block(true)
				return func() { block(false) }
			},
		}
	})
}

func TestRealECSFieldsKeepTheirTypesWhateverComesFirst(t *testing.T) {
	for _, mode := range []string{"v8", "v1"} {
		alias := freshAlias(t)
		out := startReal(t, `"ecs_compatibility":%q,"ilm_rollover_alias":%q`, mode, alias)
		plugintest.Deliver(t, out, `{"log":{"level":30},"tags":[1],"cloud":{"instance":{"id":7}},"event":{"outcome":true,"risk_score":1},
			"url":{"query":1},"source":{"port":"80"},"threat":{"indicator":{"ip":"192.0.2.1"}},"own":1}`)
		plugintest.Deliver(t, out, fmt.Sprintf(`{"log":{"level":"info"},"tags":["a"],"cloud":{"instance":{"id":"i-7"}},"url":{"query":"a=b"},
			"event":{"outcome":"failure","risk_score":1.5,"original":%q},"message":"two words","source":{"port":443},"own":10}`, strings.Repeat("x", 40_000)))
		wantCount(t, alias, `log.level:info AND tags:a AND cloud.instance.id:"i-7" AND event.outcome:failure AND event.risk_score:>1.2 AND message:words`, 1)
		wantCount(t, alias, `source.port:<100 AND threat.indicator.ip:"192.0.2.0/24" AND own:<2`, 1)
		searchable := cluster.Do(t, "GET", "/"+alias+"/_field_caps?fields=event.original", "", "[fields][event.original][keyword][searchable]")
		if searchable.Text() != "false" {
			t.Errorf("%s: event.original is searchable: %s", mode, searchable.Text())
		}
	}
}

func TestRealRefusedTemplateLeavesNoRolloverIndex(t *testing.T) {
	alias := freshAlias(t)
	rival := "/_index_template/" + alias + "-rival"
	cluster.Do(t, "PUT", rival, fmt.Sprintf(`{"index_patterns":["%s*"],"priority":200}`, alias), "acknowledged")
	out, in := startReal(t, `"ilm_rollover_alias":%q`, alias), `{"geoip":{"ip":"192.0.2.1"}}`
	err := plugintest.Send(t.Context(), out, plugintest.Events(t, in))[0]
	if fate(err) != "retry" || !strings.Contains(err.Error(), "same priority") {
		t.Errorf("%s: %v", fate(err), err)
	}
	if indices := cluster.Do(t, "GET", "/_resolve/index/"+alias+"*", "", "indices").Items(); len(indices) > 0 {
		t.Errorf("%d indices were created", len(indices))
	}
	cluster.Do(t, "DELETE", rival, "", "acknowledged")
	plugintest.Deliver(t, out, in)
	wantCount(t, alias+"-*-000001", `geoip.ip:"192.0.2.0/24"`, 1)
}

func TestRealDataStream(t *testing.T) {
	namespace := cluster.Name(t, "stream")
	out := startReal(t, `"ecs_compatibility":"v8","data_stream_namespace":%q`, namespace)
	plugintest.Deliver(t, out, `{"data_stream":{"dataset":"web"}}`, `{}`)
	wantCount(t, "logs-web-"+namespace, "data_stream.type:logs", 1)
	wantCount(t, "logs-generic-"+namespace, "data_stream.dataset:generic", 1)
	want := cluster.Do(t, "GET", "/_cluster/stats", "", "cluster_uuid").Text()
	if got := out.Plugin.(interface{ ClusterUUID() string }).ClusterUUID(); got != want {
		t.Errorf("the cluster's id is %q, want %q", got, want)
	}
}

func TestRealRoleHoldsEventsUntilTheyMayBeWritten(t *testing.T) {
	index := cluster.Name(t, "granted")
	out, in := startReal(t, asWriter+`"index":"%%{app}"`), fmt.Sprintf(`{"app":%q}`, index)
	if got := fates(t, out, in, `{"app":"other"}`, `{"app":"<other-{now/d}>"}`); got != "retry retry retry" {
		t.Error(got)
	}
	cluster.Do(t, "PUT", "/"+index, "", "acknowledged")
	plugintest.Deliver(t, out, in)
	wantCount(t, index, "*", 1)
}

func TestRealBadIndexNamesBlockNothing(t *testing.T) {
	index := cluster.Name(t, "granted")
	cluster.Do(t, "PUT", "/"+index, "", "acknowledged")
	good := fmt.Sprintf(`{"app":%q}`, index)
	for _, user := range []string{"", asWriter} {
		out := startReal(t, `%s"index":"%%{app}","manage_template":false`, user)
		for _, name := range []string{
			"", "Bad", "granted-Bad", "a b", "*", "granted-*", "a,b", "remote:a", "_all", "-a", "..", "a::failures", "granted-a::b", ".security",
			strings.Repeat("a", 256), "<a-{now", "<>", "<a-{bad}>", "<a-{now/d{yyyy|nowhere}}>", "<a-{now/d{bbb}}>", "<a-{now/d{yyyy|+99}}>",
		} {
			bad := fmt.Sprintf(`{"app":%q}`, name)
			// What is halved until it fails alone is dead-lettered.
			if got := fates(t, out, bad, good); got != "dead done" && got != "halve halve" {
				t.Errorf("%s%q: %s: %v", user, name, got, plugintest.Send(t.Context(), out, plugintest.Events(t, bad))[0])
			}
		}
	}
}
