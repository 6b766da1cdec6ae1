// Package all lists the built-in plugins.
package all

import (
	"slices"

	"github.com/sluice/sluice/internal/plugin"
)

// Catalog returns every built-in component.
func Catalog() plugin.Catalog {
	return slices.Concat(inputs(), codecs(), queues(), filters(), predicates(), outputs())
}
