package grok

import (
	"runtime"
	"sync"
	"weak"
)

// compiled lets vertices, pipelines and reloads share equal patterns. It keeps none alive, and
// has no effect that a caller can see besides time and memory.
var compiled cache

type cache struct {
	patterns sync.Map // the expanded text, to a weak.Pointer[Pattern]
}

func (c *cache) get(expanded string, compile func(string) (*Pattern, error)) (*Pattern, error) {
	if entry, ok := c.patterns.Load(expanded); ok {
		if p := entry.(weak.Pointer[Pattern]).Value(); p != nil {
			return p, nil
		}
	}
	p, err := compile(expanded)
	if err != nil {
		return nil, err
	}
	entry := weak.Make(p)
	c.patterns.Store(expanded, entry)
	runtime.AddCleanup(p, func(key string) { c.patterns.CompareAndDelete(key, entry) }, expanded)
	return p, nil
}
