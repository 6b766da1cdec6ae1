package s3

import (
	"crypto/rand"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/google/uuid"
	"github.com/ncruces/go-strftime"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
)

const (
	// forbidden are the characters that Logstash keeps out of keys.
	forbidden = "^`><"
	maxKey    = 1024
	// nameRoom is the longest that the name of an object is without its tags.
	nameRoom = len("/ls.s3.00000000-0000-0000-0000-000000000000.2006-01-02T15.04.tag_.part1234567890.txt.gz")
)

func (o Options) checkKeyFormat(env *plugin.Env) {
	if o.KeyFormat != "" && (env.IsSet("prefix") || env.IsSet("tags")) {
		env.Errorf(plugin.CodeInvalidOption, env.At("key_format"), "key_format takes the place of prefix and tags")
	}
	if strings.Contains(o.KeyFormat, "$INDEX") {
		env.Errorf(plugin.CodeUnsupported, env.At("key_format"), "$INDEX is not supported in the format of keys").Hintf("write $UUID, which keeps keys apart too")
	}
}

// timeOf returns the event's time, or the clock's if it has none.
func timeOf(e *event.Event) time.Time {
	if t, has := e.Timestamp(); has {
		return t
	}
	return time.Now()
}

// prefix returns what the events of one object have in common, given their filled-in prefix or, under
// key_format, their tag. It fails if their key would be too long.
func (o *output) prefix(text string, first time.Time) (string, error) {
	if o.KeyFormat != "" {
		if key := o.formatKey(text, first); len(key) > maxKey {
			return "", fmt.Errorf("the key has %d bytes, and S3 allows %d", len(key), maxKey)
		}
		return text, nil
	}
	prefix := folder(text)
	if room := maxKey - nameRoom - len(strings.Join(o.Tags, ".")); len(prefix) > room {
		return "", fmt.Errorf("the prefix has %d bytes, and a key leaves room for %d", len(prefix), room)
	}
	return prefix, nil
}

// formatKey fills in key_format. The time goes in first, so that a % in a tag stays text.
func (o *output) formatKey(tag string, first time.Time) string {
	const tagParts, randomLetters = 10, 8
	var pairs []string
	parts := strings.FieldsFunc(tag, func(c rune) bool { return strings.ContainsRune(o.TagDelimiters, c) })
	for i, part := range parts[:min(len(parts), tagParts)] {
		pairs = append(pairs, "$TAG["+strconv.Itoa(i)+"]", part)
	}
	random := rand.Text()[:randomLetters]
	pairs = append(pairs, "$TAG", tag, "$UUID", random)
	key := strings.NewReplacer(pairs...).Replace(strftime.Format(o.KeyFormat, first.UTC()))
	if !o.StaticKey && !strings.Contains(o.KeyFormat, "$UUID") {
		key += "-object" + random
	}
	return strings.TrimSuffix(folder(key), "/")
}

// folder returns a filled-in prefix as the start of a key. No server or proxy can read the result
// as leading out of a folder.
func folder(prefix string) string {
	segments := strings.Split(strings.Trim(strings.Map(func(c rune) rune {
		if unicode.IsControl(c) || strings.ContainsRune(forbidden, c) {
			return '_'
		}
		return c
	}, prefix), "/"), "/")
	for i, segment := range segments {
		if segment == "." || segment == ".." {
			segments[i] = strings.Repeat("_", len(segment))
		}
	}
	return strings.TrimPrefix(strings.Join(segments, "/")+"/", "/")
}

// key names a new object by key_format, or else as Logstash does.
func (o *output) key(prefix string, part int, first time.Time) string {
	if o.KeyFormat != "" {
		return o.formatKey(prefix, first)
	}
	key := fmt.Sprintf("%sls.s3.%s.%s", prefix, uuid.NewString(), time.Now().Format("2006-01-02T15.04"))
	if len(o.Tags) > 0 {
		key += ".tag_" + strings.Join(o.Tags, ".")
	}
	return fmt.Sprintf("%s.part%d%s", key, part, extension(o.Encoding == "gzip"))
}

func extension(gzip bool) string {
	if gzip {
		return ".txt.gz"
	}
	return ".txt"
}
