//go:build !amd64 || purego

package event

func plainPrefix(s string) int { return plainPrefixGo(s) }

func escapeASCII(dst []byte, s string) (written, read int) { return escapeASCIIGo(dst, s) }

func escapeFields(dst []byte, fields []Field) (written, whole, read int) {
	return escapeFieldsGo(dst, fields)
}

func unescapeASCII(dst []byte, s string) (written, read int) { return unescapeASCIIGo(dst, s) }
