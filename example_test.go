package sluice_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
)

func ExampleStart() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	ctx := context.Background()

	feed := sluice.NewFeed("app")
	show := sluice.Receiver("show", func(_ context.Context, events []*event.Event) error {
		for _, e := range events {
			user, _ := e.Text(event.MustPath("user"))
			fmt.Println(user)
		}
		return nil
	})
	pipeline, err := sluice.Start(sluice.Config{
		Text: `input { app {} }
		       filter { grok { match => { "message" => "login by %{WORD:user}" } } }
		       output { show {} }`,
		Plugins: []plugin.Spec{feed.Spec(), show},
		DataDir: dir,
	})
	if err != nil {
		log.Fatal(err)
	}

	e := event.New(nil, event.Now())
	e.Root().Set(nil, "message", event.String("login by ada"))
	if err := feed.Send(ctx, e); err != nil { // it returns once the event is safe
		log.Fatal(err)
	}
	if err := pipeline.Stop(ctx); err != nil {
		log.Fatal(err)
	}
	// Output: ada
}

func ExampleVertex() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	graph := []sluice.Vertex{
		{ID: "make", Component: "input-generator", To: []string{"route"},
			Options: map[string]any{"lines": []string{"debug", "disk full"}, "count": 1}},
		{ID: "route", Component: "predicate-ifelse", Arms: []sluice.Arm{
			{Condition: `[message] == "debug"`, To: []string{"discard"}},
			{Condition: sluice.Else, To: []string{"print"}},
		}},
		{ID: "discard", Component: "output-null"},
		{ID: "print", Component: "output-stdout", Options: map[string]any{
			"codec": map[string]any{"line": map[string]any{"format": "%{message}"}}}},
	}
	pipeline, err := sluice.Start(sluice.Config{Graph: graph, DataDir: dir})
	if err != nil {
		log.Fatal(err)
	}
	if err := pipeline.Wait(); err != nil { // the generator ends by itself
		log.Fatal(err)
	}
	// Output: disk full
}

func ExampleCheck() {
	problems := sluice.Check(sluice.Config{Name: "web.conf", Text: "input { stdin {} }\nfilter { grock {} }\noutput { null {} }", DataDir: "data"})
	for _, p := range problems {
		fmt.Println(p)
	}
	// Output: web.conf:2:10: error: Sluice has no filter named "grock"; did you mean "grok"?
}
