//go:build !amd64 || purego

package regex

func (c *chart) walk(s string, pos int, row uint32, slots *slots) (uint32, int) {
	return c.walkGo(s, pos, row, slots)
}
