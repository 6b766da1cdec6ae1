package email

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"mime"
	"mime/quotedprintable"
	"path/filepath"
	"slices"
	"strings"
)

// part is a MIME entity: its headers, a blank line and its body.
type part []byte

func writeHeader(b *bytes.Buffer, name, value string) { b.WriteString(name + ": " + value + "\r\n") }

// headerText returns text as the value of a header. Line breaks become spaces, and all but short,
// plain text is encoded, in lines of a legal length.
func headerText(text string) string {
	const longestPlain, wordBytes = 900, 39
	text = strings.NewReplacer("\r\n", " ", "\r", " ", "\n", " ").Replace(strings.ToValidUTF8(text, "\uFFFD"))
	if len(text) <= longestPlain && !strings.Contains(text, "=?") && !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return text
	}
	var words []string
	add := func(piece string) {
		words = append(words, "=?UTF-8?B?"+base64.StdEncoding.EncodeToString([]byte(piece))+"?=")
	}
	start := 0
	for i := range text {
		if i-start >= wordBytes {
			add(text[start:i])
			start = i
		}
	}
	add(text[start:])
	return strings.Join(words, "\r\n ")
}

func textPart(subtype, text string) part {
	var b bytes.Buffer
	writeHeader(&b, "Content-Type", "text/"+subtype+"; charset=UTF-8")
	writeHeader(&b, "Content-Transfer-Encoding", "quoted-printable")
	b.WriteString("\r\n")
	w := quotedprintable.NewWriter(&b)
	// Writing to memory cannot fail.
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return b.Bytes()
}

func filePart(name string, data []byte) part {
	const lineBytes = 57 // which make 76 characters
	var b bytes.Buffer
	writeHeader(&b, "Content-Type", cmp.Or(mime.TypeByExtension(filepath.Ext(name)), "application/octet-stream"))
	writeHeader(&b, "Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	writeHeader(&b, "Content-Transfer-Encoding", "base64")
	for line := range slices.Chunk(data, lineBytes) {
		b.WriteString("\r\n" + base64.StdEncoding.EncodeToString(line))
	}
	b.WriteString("\r\n")
	return b.Bytes()
}

func multipartOf(subtype string, parts []part) part {
	var b bytes.Buffer
	boundary := rand.Text()
	writeHeader(&b, "Content-Type", "multipart/"+subtype+"; boundary="+boundary)
	for _, p := range parts {
		b.WriteString("\r\n--" + boundary + "\r\n")
		b.Write(p)
	}
	b.WriteString("\r\n--" + boundary + "--\r\n")
	return b.Bytes()
}
