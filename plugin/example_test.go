package plugin_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
)

// run runs a config to its end, with one more plugin.
func run(spec plugin.Spec, config string) {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	pipeline, err := sluice.Start(sluice.Config{Text: config, Plugins: []plugin.Spec{spec}, DataDir: dir})
	if err == nil {
		err = pipeline.Wait()
	}
	if err != nil {
		fmt.Println(err)
	}
}

type short struct {
	Below int `opt:"below" default:"3" min:"1" help:"Drop messages of fewer bytes."`
}

var message = event.MustPath("message")

func (s short) Process(_ context.Context, b *plugin.Batch) error {
	for e := range b.All() {
		if text, _ := e.Text(message); len(text) < s.Below {
			b.Drop()
		}
	}
	return nil
}

func ExampleDefineFilter() {
	spec := plugin.DefineFilter("short", "Drops short messages.", func(s short, _ *plugin.Env) (plugin.Filter, error) { return s, nil })
	run(spec.With(plugin.Pure), `
		input { generator { lines => ["ok", "disk full"] count => 1 } }
		filter { short { below => 4 } }
		output { stdout { codec => line { format => "%{message}" } } }`)
	// Output: disk full
}

type greeter struct {
	Name string `opt:"name,required" help:"Whom to greet."`
}

// Run pushes one event, and waits to hear that it is safe, as an input does before it moves its checkpoint.
func (g greeter) Run(_ context.Context, sink plugin.Sink) error {
	var b event.Batch
	if err := b.New().Set(message, event.String("hello "+g.Name)); err != nil {
		return err
	}
	events, safe := b.Take(), make(chan error, 1)
	event.Bind(events, true, func(err error) { safe <- err })
	if err := sink.Push(events); err != nil {
		return err
	}
	fmt.Println("acknowledged:", <-safe == nil)
	return nil
}

func ExampleDefineInput() {
	spec := plugin.DefineInput("greeter", "Greets once.", func(g greeter, _ *plugin.Env) (plugin.Input, error) { return g, nil })
	run(spec.With(plugin.Finite), `input { greeter { name => ada } } output { stdout { codec => line { format => "%{message}" } } }`)
	// Output:
	// hello ada
	// acknowledged: true
}

type printer struct{}

func (printer) Send(_ context.Context, events []*event.Event, _ *plugin.Results) error {
	for _, e := range events {
		text, _ := e.Text(message)
		if _, err := fmt.Println(text); err != nil {
			return err // the engine tries again
		}
	}
	return nil
}

func ExampleDefineOutput() {
	spec := plugin.DefineOutput("printer", "Prints messages.", func(p printer, _ *plugin.Env) (plugin.Output, error) { return p, nil })
	run(spec, `input { generator { message => hello count => 1 } } output { printer {} }`)
	// Output: hello
}
