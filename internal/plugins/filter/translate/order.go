package translate

import (
	"strings"

	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

// warnOrder reports the keys of an inline dictionary of which the first to match wins: any two
// regular expressions, and two texts of which one starts with the other.
func warnOrder(o *Options, env *plugin.Env) {
	site := load.SiteOf(env)
	for i, entry := range o.Dictionary {
		switch {
		case !o.Exact:
			for _, earlier := range o.Dictionary[:i] {
				if strings.HasPrefix(entry.Key, earlier.Key) || strings.HasPrefix(earlier.Key, entry.Key) {
					site.WarnOrder("dictionary", entry.Key, earlier.Key)
				}
			}
		case o.Regex && i > 0:
			site.WarnOrder("dictionary", entry.Key, o.Dictionary[i-1].Key)
		}
	}
}
