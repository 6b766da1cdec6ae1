package ui

import (
	"testing"

	"github.com/sluice/sluice/plugin/plugintest"
)

func TestAFieldTermIsExactInBothSpellings(t *testing.T) {
	e := plugintest.Events(t, `{"host":{"name":"web10"},"a.b":{"c":1.0},"tags":["x","y"],"@metadata":{"m":true}}`)[0]
	for term, want := range map[fieldTerm]bool{
		{"host.name", false, "web10"}: true, {"[host][name]", false, "web10"}: true,
		{"host.name", false, "web1"}: false, {"[host][name]", false, "web1"}: false,
		{"host.name", true, "web1"}: true, {"host.name", true, "web10"}: false,
		{"name", false, "web10"}: false, {"absent", false, "null"}: false, {"[", false, ""}: false,
		{"a.b.c", false, "1.0"}: true, {"[a.b][c]", false, "1.0"}: true, {"a.b.c", false, "1"}: false,
		{"tags", false, "y"}: true, {"@metadata.m", false, "true"}: true, {"[@metadata][m]", false, "true"}: true,
	} {
		if got := testOf([]fieldTerm{term})(e); got != want {
			t.Errorf("%+v gives %v", term, got)
		}
	}
}
