package load_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/load/loadtest"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

// opener notes its starts and closes. It serves as a codec and as an output.
type opener struct {
	plugin.Codec
	name  string
	fails bool
	calls *[]string
}

func (o opener) Start(context.Context) error {
	*o.calls = append(*o.calls, "start "+o.name)
	if o.fails {
		return errors.New("refused")
	}
	return nil
}

func (o opener) Close() error {
	*o.calls = append(*o.calls, "close "+o.name)
	return nil
}

func (opener) Send(context.Context, []*event.Event, *plugin.Results) error { return nil }

func TestACodecIsOpenForAsLongAsItsPlugin(t *testing.T) {
	type options struct {
		Codec plugin.Codec `opt:"codec" default:"opener"`
	}
	for failing, want := range map[string]string{
		"":       "start codec, start output, close output, close codec",
		"codec":  "start codec",
		"output": "start codec, start output, close codec",
	} {
		var calls []string
		named := func(name string) opener { return opener{name: name, fails: name == failing, calls: &calls} }
		output := plugin.DefineOutput("opener", "", func(options, *plugin.Env) (plugin.Output, error) { return named("output"), nil })
		codec := plugin.DefineCodec("opener", "", func(struct{}, *plugin.Env) (plugin.Codec, error) { return named("codec"), nil })
		loader := loadtest.Of(plugintest.NewLoader(t, output))
		loader.Catalog = load.Catalog{output, codec}
		in := loader.Load(loadtest.Vertex(t, output, `{}`), new(plugin.Problems))
		err := in.Starter.Start(t.Context())
		if err == nil {
			err = in.Closer.Close()
		}
		if got := strings.Join(calls, ", "); got != want || (err != nil) != (failing != "") {
			t.Errorf("with a failing %q: got %s, and %v; want %s", failing, got, err, want)
		}
	}
}
