package config

import (
	"encoding/xml"
	"slices"
	"testing"
)

func TestSVGKeepsTextAsText(t *testing.T) {
	g, _ := Parse([]Source{{"p.conf", `input { stdin { id => "<b>&in" } } output { if [a] < 1 { file { path => "unseen" id => "out" } } }`}}, Options{})
	text, err := Export(g, "svg", Options{})
	var picture struct {
		Texts []string   `xml:"g>text"`
		Paths []struct{} `xml:"path"`
	}
	if err != nil || xml.Unmarshal(text, &picture) != nil || len(picture.Paths) != 3 {
		t.Fatalf("%v\n%s", err, text)
	}
	for _, want := range []string{"<b>&in", "input-stdin", "[a] < 1", "out"} {
		if !slices.Contains(picture.Texts, want) {
			t.Errorf("%q is not among %q", want, picture.Texts)
		}
	}
}
