package file

import (
	"path/filepath"
	"regexp"
	"strings"
	"sync"
)

// origins returns the paths of which this one could be a rotation by its name, which then goes on
// with a number or a date: app.log.1, app.log-20240131 and app.log.2.gz are all of app.log.
func origins(path string) (found []string) {
	path = unpackedName(path)
	isDigit := func(c byte) bool { return '0' <= c && c <= '9' }
	for i := len(path) - 1; i > 0; i-- {
		if c := path[i]; c == '.' || c == '-' || c == '_' {
			if i+1 < len(path) && isDigit(path[i+1]) {
				found = append(found, path[:i])
			}
		} else if !isDigit(c) {
			break
		}
	}
	return found
}

// kubeletStamp returns the time in a name that the kubelet gives to a rotation, such as
// 0.log.20240131-120000.gz, or else "". The kubelet compresses a rotation only when it makes the
// next one, so their times of modification are in no order.
func kubeletStamp(path string) string {
	path = unpackedName(path)
	origin, stamp := strings.TrimSuffix(path, filepath.Ext(path)), filepath.Ext(path)
	if !isKubelets(origin) || len(stamp) != len(".20060102-150405") || stamp[9] != '-' {
		return ""
	}
	return stamp
}

// isKubelets reports whether a file is named as the kubelet names a container's log: 0.log, 1.log and so on.
func isKubelets(path string) bool {
	return strings.TrimLeft(filepath.Base(path), "0123456789") == ".log"
}

// resembles reports whether a file's name begins as the origin's does, up to its extension.
func resembles(path, origin string) bool {
	return strings.HasPrefix(filepath.Base(path), stem(origin))
}

// stem returns a file's name without its extension.
func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

// naming is how a file's name says that it is a rotation of another.
type naming int

const (
	unrelated naming = iota
	// numbered names, such as app-1.log, are also those of logs that are written side by side.
	numbered
	// stamped names go on with a number or date, as app.log.1 does, or have a date before their
	// extension, as app-2024-01-31.0.log does.
	stamped
)

var (
	stampPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[-._]?\d[-._:+\dTZ]*$`) })
	datePattern  = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`20\d\d[-._]?[01]\d|\d\d[-._]?\d\d[-._]?20\d\d|\d\d-\d\d-\d\d`)
	})
)

// namingOf compares the names of a file and an origin, without their folders.
func namingOf(path, origin string) naming {
	name, base := filepath.Base(unpackedName(path)), filepath.Base(origin)
	if stamp, ok := strings.CutPrefix(name, base); ok && stampPattern().MatchString(stamp) {
		if strings.ContainsAny(stamp[:1], "-._") || datePattern().MatchString(stamp) {
			return stamped
		}
	}
	extension := filepath.Ext(base)
	stamp, ok := strings.CutPrefix(name, stem(origin))
	stamp = strings.TrimSuffix(stamp, extension)
	switch {
	case !ok || !stampPattern().MatchString(stamp):
		return unrelated
	case datePattern().MatchString(stamp) && (strings.ContainsAny(stamp[:1], "-._") || strings.HasPrefix(stamp, "20")):
		return stamped
	case strings.ContainsAny(stamp[:1], "-._"):
		return numbered
	}
	return unrelated
}
