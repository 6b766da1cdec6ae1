package ruby

import (
	"path"
	"strings"
)

// extension is File.extname.
func extension(name string) string { return path.Ext(strings.TrimLeft(baseName(name), ".")) }

// baseName is File.basename.
func baseName(name string) string {
	if name == "" {
		return ""
	}
	return path.Base(name)
}

// defineFileNames defines those methods of File that only work on text.
func defineFileNames() {
	d := module("File")
	d.constants["SEPARATOR"] = frozenString("/")
	d.static("extname", 1, 1, func(c call) Value { return c.str(extension(toString(c.args[0]))) })
	d.static("basename", 1, 2, func(c call) Value {
		name, suffix := baseName(toString(c.args[0])), c.textArg(1, "")
		if suffix == ".*" {
			suffix = extension(name)
		}
		if name == suffix {
			return c.str(name)
		}
		return c.str(strings.TrimSuffix(name, suffix))
	})
	d.static("dirname", 1, 1, func(c call) Value {
		name := toString(c.args[0])
		above, _ := path.Split(strings.TrimRight(name, "/"))
		if above = strings.TrimRight(above, "/"); above != "" {
			return c.str(above)
		}
		if strings.HasPrefix(name, "/") {
			return c.str("/")
		}
		return c.str(".")
	})
	d.static("join", 0, many, func(c call) Value {
		joined := ""
		for i, part := range c.flatten(nil, c.args, -1, 0) {
			text := toString(part)
			if i > 0 && strings.HasPrefix(text, "/") {
				joined = strings.TrimRight(joined, "/")
			} else if i > 0 && !strings.HasSuffix(joined, "/") {
				joined += "/"
			}
			joined = c.made(joined + text).text
		}
		return c.str(joined)
	})
}
