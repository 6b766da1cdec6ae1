// Package grok is the filter that parses text into fields with named patterns.
package grok

import (
	_ "embed"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	Match              plugin.Map[event.Path, []string] `opt:"match" help:"The fields to parse, each with a pattern or a list of patterns to try in turn."`
	BreakOnMatch       bool                             `opt:"break_on_match" default:"true" help:"Stop at the first pattern that matches. If false all are tried, and a field has matched if its last pattern did."`
	Overwrite          []string                         `opt:"overwrite" help:"Captures that replace a field's value instead of adding to it, spelled as in the pattern."`
	Target             string                           `opt:"target" type:"field" help:"The field below which captures are stored. Without it they go to the top level."`
	KeepEmptyCaptures  bool                             `opt:"keep_empty_captures" default:"false" help:"Store empty captures, and null for those that took no part in the match."`
	NamedCapturesOnly  bool                             `opt:"named_captures_only" default:"true" help:"If false, %{NAME} captures too, into the field NAME."`
	PatternDefinitions plugin.Map[string, string]       `opt:"pattern_definitions" help:"Named patterns for this filter. They replace built-in ones and those from files."`
	PatternsDir        []string                         `opt:"patterns_dir" type:"list of path" help:"Folders, files or globs to read named patterns from. The last definition of a name wins."`
	PatternsFilesGlob  string                           `opt:"patterns_files_glob,advanced" default:"*" help:"The files to read in each folder of patterns_dir."`
	TagOnFailure       []string                         `opt:"tag_on_failure" default:"_grokparsefailure" help:"Tags for an event that no pattern matches."`
	TagOnTimeout       string                           `opt:"tag_on_timeout,advanced" default:"_groktimeout" help:"The tag for an event on which matching was given up."`
	TimeoutMillis      float64                          `opt:"timeout_millis,advanced" default:"30000" help:"The time after which matching is given up, or 0 for none. The setting limits.regex_steps applies either way."`
	TimeoutScope       string                           `opt:"timeout_scope,advanced" default:"pattern" enum:"pattern,event" help:"Whether each pattern has timeout_millis to itself, or a field's patterns share it."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec {
	return plugin.DefineFilter("grok", doc, newFilter).With(plugin.Pure | plugin.Forgets)
}
