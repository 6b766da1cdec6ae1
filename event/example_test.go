package event_test

import (
	"fmt"
	"log"
	"time"

	"github.com/sluice/sluice/event"
)

func Example() {
	e := event.New(nil, event.Time(time.Date(2024, 3, 1, 12, 0, 0, 0, time.UTC)))
	status := event.MustPath("[http][status]") // parse a path once, and use it for every event
	if err := e.Set(status, event.Int(503)); err != nil {
		log.Fatal(err)
	}
	e.Tag("slow")
	fmt.Println(string(e.AppendJSON(nil)))
	// Output: {"@timestamp":"2024-03-01T12:00:00.000Z","@version":"1","http":{"status":503},"tags":["slow"]}
}

func ExampleFromObject() {
	v, err := new(event.JSONDecoder).Parse(nil, `{"@timestamp":"2024-03-01T12:00:00Z","user":{"name":"ada"}}`)
	if err != nil {
		log.Fatal(err)
	}
	e := event.FromObject(nil, v.Object(), event.Now())
	name, _ := e.Text(event.MustPath("[user][name]"))
	at, _ := e.Timestamp()
	fmt.Println(name, at.Year())
	// Output: ada 2024
}

func ExampleTemplate() {
	e := event.New(nil, event.Time(time.Date(2024, 3, 1, 12, 0, 0, 0, time.UTC)))
	e.Root().Set(nil, "app", event.String("shop"))
	fmt.Println(event.ParseTemplate("logs-%{app}-%{+yyyy.MM.dd}").Text(e))
	// Output: logs-shop-2024.03.01 <nil>
}
