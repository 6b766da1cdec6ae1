package grok

import (
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/grok"
	"github.com/sluice/sluice/internal/text/patterns"
)

func TestPartsTellFailedMatchesFromGoodOnes(t *testing.T) {
	l := loader{library: &patterns.Library{Library: grok.NewLibrary(grok.Legacy)}}
	f := &filter{sources: []source{l.source(event.Path{}, "^a$", "^b$", "^c$")}}
	f.BreakOnMatch = true
	fork := f.Fork().(*filter)
	for range 100 * timeOneIn {
		if matched, err := fork.matchText(new(event.Event), &fork.sources[0], "b"); !matched || err != nil {
			t.Fatal(matched, err)
		}
	}
	p := f.Parts()
	if p[0].Name != "the pattern `^a$`" || p[0].Wasted != p[0].Cost || p[1].Wasted != 0 || p[0].Cost+p[1].Cost == 0 || p[2].Cost != 0 {
		t.Errorf("got %+v", p)
	}
}
