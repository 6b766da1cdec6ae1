package ruby

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Files are only read, and whole. An open one is an Object that holds what is left of its text.

// fileText refuses anything but a regular file, since reading a pipe or a device may never end.
func (m *Machine) fileText(name Value) *String {
	info, err := os.Stat(toString(name))
	if err == nil && !info.Mode().IsRegular() {
		raise(limitError, "%s is not a regular file", toString(name))
	}
	var data []byte
	if err == nil {
		m.charge(int(info.Size()), 1)
		data, err = os.ReadFile(toString(name))
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		raise("Errno::ENOENT", "No such file or directory - %s", toString(name))
	case errors.Is(err, fs.ErrPermission):
		raise("Errno::EACCES", "Permission denied - %s", toString(name))
	case err != nil:
		raise("SystemCallError", "%v", err)
	}
	return m.str(string(data))
}

func glob(c call) Value {
	var names []string
	for _, pattern := range c.flatten(nil, c.args, 1, 0) {
		found, err := doublestar.FilepathGlob(toString(pattern))
		check(err)
		if !strings.HasPrefix(filepath.Base(toString(pattern)), ".") {
			found = slices.DeleteFunc(found, func(name string) bool { return strings.HasPrefix(filepath.Base(name), ".") })
		}
		slices.Sort(found)
		names = append(names, found...)
	}
	return c.sendWith(c.texts(nil, names), "each", nil, &Proc{native: func(each call) Value { return c.apply(each.args[0]) }})
}

func defineFiles() {
	file, dir, open := module("File"), module("Dir"), hidden[*Object]("File (open)")
	// onText returns a method that calls one of String on the text of the file that its first argument names.
	onText := func(name string) func(call) Value {
		return func(c call) Value { return c.sendWith(c.fileText(c.args[0]), name, c.args[1:], c.block) }
	}
	for _, d := range []definer[Value]{file, module("IO")} {
		d.reader("read", 1, 1, onText("itself"))
		d.reader("binread", 1, 1, onText("b"))
		d.reader("readlines", 1, 2, onText("lines"))
		d.reader("foreach", 1, 2, onText("each_line"))
	}
	file.reader("open", 1, 2, func(c call) Value {
		o := &Object{class: open.Class}
		o.put("text", c.fileText(c.args[0]))
		return c.apply(o)
	})
	for names, method := range map[string]string{"read": "itself", "readlines to_a": "lines", "each each_line": "each_line"} {
		open.def(names, 0, 1, func(c call, o *Object) Value {
			text := o.get("text")
			c.setVariable(o, "text", c.str(""))
			return c.sendWith(text, method, c.args, c.block)
		})
	}
	open.get("close", func(call, *Object) Value { return nil })
	open.include(lib.enumerable)
	test := func(d definer[Value], names string, holds func(fs.FileInfo) bool) {
		d.reader(names, 1, 1, func(c call) Value {
			info, err := os.Stat(toString(c.args[0]))
			return Bool(err == nil && holds(info))
		})
	}
	test(file, "exist? exists?", func(fs.FileInfo) bool { return true })
	test(file, "file?", func(info fs.FileInfo) bool { return info.Mode().IsRegular() })
	test(file, "directory?", fs.FileInfo.IsDir)
	test(dir, "exist? exists?", fs.FileInfo.IsDir)
	dir.reader("glob []", 1, 1, glob)
	module("CSV").reader("read foreach", 1, 2, func(c call) Value {
		return c.sendWith(lib.classes["CSV"], "parse", append([]Value{c.fileText(c.args[0])}, c.args[1:]...), c.block)
	})
}
