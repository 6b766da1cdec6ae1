//go:build !purego

package regex

import "golang.org/x/sys/cpu"

func (c *chart) walk(s string, pos int, row uint32, slots *slots) (uint32, int) {
	if !cpu.X86.HasAVX2 {
		return c.walkGo(s, pos, row, slots)
	}
	return walkAVX2(c, s, pos, row, slots)
}

// walkAVX2 is chart.walkGo. It reads nothing outside s.
//
//go:noescape
func walkAVX2(c *chart, s string, pos int, row uint32, slots *slots) (endRow uint32, end int)
