package elasticsearch

import (
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load/loadtest"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func tracking(t *testing.T, id string, generated bool, options string) *graph.Vertex {
	v := loadtest.Vertex(t, Spec(), `{"index":"logs-*",`+options+`}`)
	v.ID, v.Generated = id, generated
	return v
}

const unnamed = `"hosts":["es2.test","es1.test"],"query":"{ \"size\": 1 }","tracking_field":"n"`

func TestStoredLastValuesOpen(t *testing.T) {
	const seed = "1970-01-01T00:00:00.000000000Z"
	for name, c := range map[string]struct {
		vertex *graph.Vertex
		want   string
	}{
		"with an id":           {tracking(t, "orders", false, `"tracking_field":"[event][ingested]"`), "2020-06-07T08:09:10.123456Z"},
		"with another id":      {tracking(t, "users", false, `"tracking_field":"[event][ingested]"`), seed},
		"without an id":        {tracking(t, "elasticsearch-3fa9", true, unnamed), "9007199254740993"},
		"after an edit":        {tracking(t, "elasticsearch-07c2", true, unnamed+`,"size":5,"schedule":"0 * * * *"`), "9007199254740993"},
		"with another cluster": {tracking(t, "elasticsearch-3fa9", true, `"hosts":"es3.test","query":"{ \"size\": 1 }","tracking_field":"n"`), seed},
	} {
		l := plugintest.NewLoader(t, Spec())
		if err := os.CopyFS(l.Host.DataDir, os.DirFS("testdata/format1")); err != nil {
			t.Fatal(err)
		}
		var problems plugin.Problems
		loaded := loadtest.Of(l).Load(c.vertex, &problems)
		if loaded == nil {
			t.Fatal(problems)
		}
		in := loaded.Plugin.(*input)
		err := in.Start(t.Context())
		_, last := in.mark.Begin()
		if err := errors.Join(err, in.Close()); err != nil || last.Text() != c.want {
			t.Errorf("%s: the last value is %s, want %s: %v", name, last, c.want, err)
		}
	}
}

func TestTwinsNeedIDsToTrackApart(t *testing.T) {
	var twins []*graph.Vertex
	for i := range 2 {
		twins = append(twins, tracking(t, fmt.Sprint("elasticsearch-", i), true, unnamed))
	}
	var problems plugin.Problems
	loadtest.Of(plugintest.NewLoader(t, Spec())).LoadAll(twins, &problems)
	plugintest.WantProblem(t, problems, plugin.CodeInvalidOption, "give each an id")
}
