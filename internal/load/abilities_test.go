package load_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

type idle struct{}

func (idle) Process(context.Context, *plugin.Batch) error { return nil }

type mistypedFork struct{ idle }

func (mistypedFork) Fork() idle { return idle{} }

type mistypedClose struct{ idle }

func (mistypedClose) Close() {}

type flusher struct{ idle }

func (flusher) FlushEvery() time.Duration                  { return time.Second }
func (flusher) Flush(context.Context, *plugin.Batch, bool) {}

type forkingFlusher struct{ flusher }

func (f forkingFlusher) Fork() plugin.Filter { return f }

func TestImpossiblePluginsAreRefusedAtLoad(t *testing.T) {
	for _, c := range []struct {
		filter plugin.Filter
		traits plugin.Traits
		want   string
	}{
		{flusher{}, plugin.Holds | plugin.Pure, ""},
		{nil, 0, "returned nil"},
		{mistypedFork{}, 0, "implement plugin.Forker"},
		{mistypedClose{}, 0, "implement io.Closer"},
		{idle{}, plugin.Holds, "implement plugin.Flusher"},
		{flusher{}, 0, "must have the trait Holds"},
		{forkingFlusher{}, plugin.Holds, "both a plugin.Flusher and a plugin.Forker"},
		{idle{}, plugin.Pure | plugin.Finite | plugin.AwaitsAcks, "no filter can have the trait Finite|AwaitsAcks"},
	} {
		spec := plugin.DefineFilter("odd", "", func(struct{}, *plugin.Env) (plugin.Filter, error) { return c.filter, nil }).With(c.traits)
		problems := plugintest.Problems(t, plugintest.NewLoader(t, spec), `{}`)
		if c.want == "" && len(problems) > 0 || c.want != "" && (len(problems) != 1 || !strings.Contains(problems[0].Message, c.want)) {
			t.Errorf("%T with %s: got %v, want %q", c.filter, c.traits, problems, c.want)
		}
	}
}

func TestAFaultInAPluginsOwnCodeIsAProblem(t *testing.T) {
	type options struct {
		Count uint8 `opt:"count"`
	}
	spec := plugin.DefineFilter("odd", "", func(options, *plugin.Env) (plugin.Filter, error) { panic("oops") })
	for written, want := range map[string]string{`{}`: "oops", `{"count":1}`: "unsupported type uint8"} {
		plugintest.WantProblem(t, plugintest.Problems(t, plugintest.NewLoader(t, spec), written), plugin.CodeUnsupported, want)
	}
}
