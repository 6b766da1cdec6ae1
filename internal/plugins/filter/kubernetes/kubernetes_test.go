package kubernetes

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

const (
	watching = `"node_name":"n1","wait":3600`
	fetching = `"node_name":"","wait":3600`
	pods     = "/api/v1/namespaces/shop/pods/"
)

var cart = `{"metadata":{"name":"cart-7b-x","namespace":"shop","uid":"u1","labels":{"app":"cart","pod-template-hash":"7b"},
	"annotations":{"a.example/b":"c","kubectl.kubernetes.io/last-applied-configuration":"{}"},
	"ownerReferences":[{"kind":"Other","name":"o"},{"kind":"ReplicaSet","name":"cart-7b","controller":true}]},"spec":{"nodeName":"n1"},
	"status":{"podIP":"192.0.2.1","initContainerStatuses":[{"name":"app","image":"cart:1","imageID":"docker://cart@sha256:0d","containerID":"cri-o://` + idOf(1) + `"}]}}`

func TestFields(t *testing.T) {
	api := newFakeAPI(t)
	api.single[pods+"cart-7b-x"] = cart
	api.single["/api/v1/namespaces/shop"] = `{"metadata":{"name":"shop","uid":"ns","labels":{"team":"blue"},"annotations":{"n":"m",
		"kubectl.kubernetes.io/last-applied-configuration":"{}"}}}`
	api.single["/pods"] = `{"items":[` + pod("other", 2, "x") + `,` + cart + `]}`
	one := func(name, options, path, fields string) plugintest.Case {
		return plugintest.One(name, api.options(fetching+`,"source":"p","remove_field":"p"`+options),
			fmt.Sprintf(`{"p":%q}`, path), strings.NewReplacer("ID", idOf(1), "PATH", path).Replace(fields))
	}
	const nested = `{"kubernetes":{"namespace":"shop","pod":{"name":"cart-7b-x","uid":"u1","ip":"192.0.2.1"},"container":{"name":"app","id":"ID","image":"cart:1"},"node":{"name":"n1"}`
	const all = nested + `,"labels":{"app":"cart","pod-template-hash":"7b"},"annotations":{"a.example/b":"c"},"owner":{"kind":"ReplicaSet","name":"cart-7b"},"deployment":{"name":"cart"}}}`
	const little, flat = `,"labels":false,"annotations":false,"owner":false`, `,"format":"fluent_bit"`
	cartLink := link("cart-7b-x", 1)
	plugintest.Filter(t, Spec(),
		one("a link", "", cartLink, all),
		one("a rotated file", "", "/var/log/pods/shop_cart-7b-x_u1/app/0.log.20240305-100000.gz", all),
		one("the kubelet", fmt.Sprintf(`,"kubelet_url":%q`, api.URL), cartLink, all),
		one("the namespace", little+`,"namespace_labels":true`, cartLink, nested+`,"namespace_labels":{"team":"blue"}}}`),
		one("another pod of the name", "", "/var/log/pods/shop_cart-7b-x_u0/app/0.log",
			`{"p":"PATH","tags":["_kubernetesfailure"],"kubernetes":{"namespace":"shop","pod":{"name":"cart-7b-x","uid":"u0"},"container":{"name":"app"}}}`),
		one("no pod's file", "", "/var/log/syslog", `{"p":"PATH","tags":["_kubernetesfailure"]}`),
		one("flat", flat+`,"labels":false,"owner":false,"namespace_annotations":true,"source_prefix":"kube."`, "kube."+filepath.Base(cartLink),
			`{"kubernetes":{"pod_name":"cart-7b-x","namespace_name":"shop","pod_id":"u1","annotations":{"a.example/b":"c"},"host":"n1","pod_ip":"192.0.2.1","container_name":"app","docker_id":"ID",
			"container_hash":"cart@sha256:0d","container_image":"cart:1"},"kubernetes_namespace":{"name":"shop","annotations":{"n":"m"}}}`),
		one("flat and unknown", flat+`,"tag_on_failure":[]`, link("gone", 1), `{"p":"PATH"}`),
		one("only the source", flat+`,"pod":"source"`, link("gone", 1), `{"kubernetes":{"pod_name":"gone","namespace_name":"shop","container_name":"app","docker_id":"ID"}}`),
		one("no name of the API's", flat+`,"pattern":"(?<namespace_name>.+) (?<pod_name>.+)"`, "shop ../../secrets?x", `{"p":"PATH","tags":["_kubernetesfailure"]}`),
	)
	if api.count("secrets") > 0 {
		t.Error("text that is no name was put in a URL")
	}
}

func TestLinesAreMergedAsTheOptionsAndAnnotationsSay(t *testing.T) {
	dir := t.TempDir()
	annotated := `{"metadata":{"annotations":{"fluentbit.io/parser":"missing","fluentbit.io/parser_stderr":"pairs","fluentbit.io/exclude":"true",
		"fluentbit.io/exclude-app":"false","fluentbit.io/exclude_stdout-side":"off"}}}`
	if err := os.WriteFile(filepath.Join(dir, "shop_p.meta"), []byte(annotated), 0o600); err != nil {
		t.Fatal(err)
	}
	api := newFakeAPI(t)
	for _, c := range []struct{ options, container, in, want string }{
		{``, "app", `"message":"{\"a\":\"x\\n\",\"@timestamp\":1}"`, `"message":"{\"a\":\"x\\n\",\"@timestamp\":1}","a":"x","_@timestamp":1`},
		{`,"keep_log":false,"merge_log_key":"m","merge_log_trim":false`, "app", `"message":"{\"a\":\"x\\n\"}"`, `"m":{"a":"x\n"}`},
		{`,"keep_log":false`, "app", `"message":{"a":1}`, `"a":1`},
		{`,"keep_log":false`, "app", `"message":"{\"a\":1} more"`, `"message":"{\"a\":1} more"`},
		{``, "app", `"message":"{\"a\":1} more"`, `"message":"{\"a\":1} more","a":1`},
		{``, "app", `"message":"{\"a\":1}{}"`, `"message":"{\"a\":1}{}"`},
		{`,"keep_log":false`, "app", `"message":"{\"a\":\"x\ty\"}"`, `"a":"x\ty"`},
		{`,"keep_log":false`, "app", `"message":7`, `"message":7`},
		{`,"keep_log":false`, "app", `"stream":"stderr","message":"a=b"`, `"stream":"stderr","a":"b"`},
		{``, "side", `"stream":"stdout","message":"a=b"`, `"stream":"stdout","message":"a=b"`},
		{``, "side", `"stream":"stderr"`, ``},
		{``, "third", `"n":1`, ``},
	} {
		options := fmt.Sprintf(`%s,"preload_dir":%q,"source":"p","remove_field":["p","kubernetes"],"merge_log":true,"exclude_annotation":true,
			"parser_annotation":true,"parsers":[{"name":"pairs","format":"logfmt"}]%s`, fetching, dir, c.options)
		in := fmt.Sprintf(`{"p":"p_shop_%s-%s.log",%s}`, c.container, idOf(1), c.in)
		var want []string
		if c.want != "" {
			want = []string{"{" + c.want + "}"}
		}
		plugintest.Filter(t, Spec(), plugintest.Case{Name: c.in, Options: api.options(options), In: []string{in}, Want: want})
	}
}

func TestTheWatchPagesResumesAndListsAgain(t *testing.T) {
	api := newFakeAPI(t, pod("a", 1, "listed"), pod("b", 2, "listed"), pod("c", 3, "listed"))
	r := start(t, nil, api.options(watching))
	r.want(link("c", 3), "listed")
	api.send("MODIFIED", pod("c", 3, "changed"))
	r.await(link("c", 3), "changed")

	api.send("BOOKMARK", `{"metadata":{"resourceVersion":"77"}}`)
	api.changes <- ""
	until(t, "a watch from the bookmark", func() bool { return api.count("resourceVersion=77") == 1 })
	if n := api.count("limit="); n != 3 {
		t.Errorf("%d pages were listed, want the three of one list", n)
	}

	api.with(func() { api.listed = []string{pod("c", 3, "listed again")} })
	api.send("ERROR", `{"kind":"Status","code":410}`)
	r.await(link("c", 3), "listed again")
	api.send("BOOKMARK", `{}`) // the list is over
	r.objects.sweep(time.Now())
	r.want(link("a", 1), "listed")
	r.objects.sweep(time.Now().Add(time.Hour))
	r.want(link("a", 1), "listed") // its file had it already
	r.want(link("c", 3), "listed again")
	if _, kept := r.objects.lives[name{"shop", "b"}]; kept {
		t.Error("a pod that the new list lacks is kept for ever")
	}
}

func TestALineWaitsForItsPodAndANameMayBeUsedAgain(t *testing.T) {
	api := newFakeAPI(t)
	r := start(t, nil, api.options(watching))
	got := make(chan string)
	go func() { got <- r.run(link("web-0", 1)) }()
	until(t, "the request for the pod", func() bool { return api.count(pods+"web-0") == 1 })
	api.send("ADDED", pod("web-0", 1, "first"))
	if run := <-got; run != "first" {
		t.Errorf("the line that came first gets %s", run)
	}
	api.send("DELETED", pod("web-0", 1, "first"))
	api.with(func() { api.single[pods+"web-0"] = pod("web-0", 2, "second") }) // the watch lags
	r.want(link("web-0", 2), "second")
	r.want(link("web-0", 1), "first")
	r.want("/var/log/pods/shop_web-0_u1-web-0/app/0.log", "first")
}

func TestTheTimeDecidesWhileAContainerIsNotReported(t *testing.T) {
	at := func(hour int) time.Time { return time.Unix(int64(hour)*3600, 0) }
	made := func(created, deleted int, id string) *life {
		l := &life{Object: new(object)}
		l.Object.Metadata.Created, l.Object.Status.Containers = at(created), []container{{Name: "app", ID: id}}
		if deleted > 0 {
			l.Deleted = at(deleted)
		}
		return l
	}
	old, fresh, running := made(1, 3, "x"), made(3, 0, ""), made(3, 0, "y")
	for i, c := range []struct {
		lives []*life
		hour  int
		want  *life
	}{
		{[]*life{old, fresh}, 2, old}, {[]*life{old, fresh}, 3, fresh}, {[]*life{old}, 4, nil},
		{[]*life{running}, 2, nil}, {[]*life{running}, 4, running}, {[]*life{fresh}, 2, fresh},
	} {
		if got, sure := choose(c.lives, ref{container: "app", containerID: "z"}, at(c.hour)); got != c.want || sure {
			t.Errorf("case %d: got %v, %v", i, got, sure)
		}
	}
}

func TestAnOutageNeverStopsTheLogs(t *testing.T) {
	for fault, c := range map[string]struct {
		wait   string
		answer http.HandlerFunc
	}{
		"errors":   {"3600", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }},
		"nonsense": {"3600", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"metadata":[`) }},
		"silence":  {"0.01", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }},
	} {
		t.Run(fault, func(t *testing.T) {
			api := newFakeAPI(t, pod("a", 1, "mended"))
			api.fault = c.answer
			r := start(t, nil, api.options(`"node_name":"n1","wait":`+c.wait))
			r.want(link("a", 1), unknown)
			r.objects.mu.Lock()
			r.objects.Wait = time.Hour // the next pod must not be waited for
			r.objects.mu.Unlock()
			r.want(link("b", 2), unknown)
			api.with(func() { api.fault = nil })
			api.CloseClientConnections()
			r.await(link("a", 1), "mended")
		})
	}
}

func TestOneRefusedRequestCostsOtherPodsNothing(t *testing.T) {
	api := newFakeAPI(t)
	api.single[pods+"b"] = pod("b", 2, "found")
	api.token = "another"
	r := start(t, nil, api.options(fetching))
	r.want(link("a", 1), unknown)
	api.with(func() { api.token = "" })
	r.want(link("b", 2), "found")
}

func TestTheFilesOfManyDeletedPodsAreNotEachWaitedFor(t *testing.T) {
	api := newFakeAPI(t)
	r := start(t, nil, api.options(watching))
	r.objects.vainWaits = mostVainWaits
	r.want(link("gone", 1), unknown)
	if n := api.count(pods + "gone"); n != 1 {
		t.Errorf("the pod was asked for %d times", n)
	}
}

func TestATokenRotates(t *testing.T) {
	file := filepath.Join(t.TempDir(), "token")
	for _, option := range []string{`"token_file":%q`, `"token_ttl":0,"token_command":"cat %s"`} {
		api := newFakeAPI(t)
		r := start(t, nil, api.options(fetching+","+fmt.Sprintf(option, file)))
		for _, token := range []string{"one", "two"} {
			if err := os.WriteFile(file, []byte(token+"\n"), 0o600); err != nil {
				t.Fatal(err)
			}
			api.with(func() { api.token, api.single[pods+token] = token, pod(token, 1, token) })
			r.want(link(token, 1), token)
		}
	}
}

func TestPodsOutliveARestart(t *testing.T) {
	api := newFakeAPI(t, pod("a", 1, "listed"))
	l := plugintest.NewLoader(t, Spec())
	first := start(t, l, api.options(watching+`,"id":"k"`))
	first.want(link("a", 1), "listed")
	first.objects.stop()
	api.with(func() { api.listed = nil })
	second := start(t, l, api.options(watching+`,"id":"k"`))
	second.want(link("a", 1), "listed")
	second.objects.stop()

	fixture, _ := os.ReadFile("testdata/pods-v1.json")
	for text, want := range map[string]string{string(fixture): "saved", `{"version":1,"pods":[`: unknown, `{"pods":[null,{}]}`: unknown} {
		if err := os.WriteFile(first.objects.file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		r := start(t, l, api.options(`"node_name":"n1","wait":0,"id":"k"`))
		r.want(link("web-0", 1), want)
		r.objects.stop()
	}
}

func TestBadOptions(t *testing.T) {
	for options, text := range map[string]string{
		`{"url":"api:6443"}`: "https://", `{"pattern":"(?<pod_name>.+)"}`: "namespace_name", `{"pattern":"("}`: "regular expression", `{"merge_parser":"jsno"}`: "jsno",
	} {
		plugintest.WantProblem(t, plugintest.Problems(t, plugintest.NewLoader(t, Spec()), options), plugin.CodeInvalidOption, text)
	}
}

func FuzzAnyPodGivesAView(f *testing.F) {
	f.Add(cart, link("cart-7b-x", 1))
	f.Add(`{"metadata":{"labels":[1],"annotations":{"fluentbit.io/parser":7},"ownerReferences":[3]}}`, "shop_a_u/app/0.log")
	in, _ := plugintest.Load(f, plugintest.NewLoader(f, Spec()), `{"parser_annotation":true,"exclude_annotation":true}`)
	filter := in[0].Plugin.(*filter)
	f.Fuzz(func(t *testing.T, text, source string) {
		o := new(object)
		if json.Unmarshal([]byte(text), o) != nil {
			return
		}
		if v := filter.newView(source, filter.refs.read(source), o, o); v.ref.valid() && v.fields.Kind() != event.KindObject {
			t.Errorf("got %v", v.fields)
		}
	})
}

func BenchmarkKnownPod(b *testing.B) {
	api := newFakeAPI(b, cart)
	plugintest.BenchmarkFilter(b, Spec(), api.options(watching), line(link("cart-7b-x", 1)))
}
