// Package sluice builds a sluice binary with plugins of your own, and runs pipelines inside
// another program.
//
// [Main] is the whole command. [Start] runs one pipeline, which a [Feed] sends events to and a
// [Receiver] takes them from. Package plugin says how to write a plugin, and docs/extending.md is
// the guide.
package sluice

import (
	"fmt"
	"os"

	"github.com/sluice/sluice/internal/cli"
	"github.com/sluice/sluice/internal/plugins/all"
	"github.com/sluice/sluice/plugin"
)

// Main runs the sluice command with the extra plugins beside the built-in ones, and exits.
//
// The editor tries a draft by starting the program again with other arguments and an almost empty
// environment, so main must reach Main with the same plugins whatever those are.
func Main(extra ...plugin.Spec) {
	catalog, err := all.With(extra)
	if err != nil {
		fmt.Fprintln(os.Stderr, "sluice:", err)
		os.Exit(1)
	}
	os.Exit(cli.Main(os.Args[1:], catalog))
}

// Builtins returns the built-in plugins. The test of a plugin that has a codec option gives them to
// plugintest.NewLoader.
func Builtins() []plugin.Spec { return all.Catalog() }
