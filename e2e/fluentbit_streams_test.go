package e2e

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// observed gathers what a recorded case puts out. As a server it plays the Kubernetes API and every destination.
type observed struct {
	folder string
	api    map[string]json.RawMessage

	mu       sync.Mutex
	requests [][2]string // the head and the body
}

func (o *observed) folderTag() string { return strings.ReplaceAll(o.folder[1:], "/", ".") }

func (o *observed) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	if r.Method == http.MethodGet {
		if o.api[r.URL.Path] == nil {
			http.Error(w, `{"kind":"Status","status":"Failure","reason":"NotFound","code":404}`, http.StatusNotFound)
		}
		_, _ = w.Write(o.api[r.URL.Path])
		return
	}
	var from io.Reader = r.Body
	if r.Header.Get("Content-Encoding") == "gzip" {
		from, _ = gzip.NewReader(from)
	}
	body, _ := io.ReadAll(from)
	var headers []string
	for name, values := range r.Header {
		if !slices.Contains([]string{"Accept", "Accept-Encoding", "Connection", "Content-Length", "User-Agent"}, name) {
			for _, value := range values {
				headers = append(headers, strings.ToLower(name)+": "+value)
			}
		}
	}
	slices.Sort(headers)
	o.mu.Lock()
	defer o.mu.Unlock()
	o.requests = append(o.requests, [2]string{strings.Join(slices.Insert(headers, 0, r.Method+" "+r.RequestURI), " | "), string(body)})
	_, _ = io.WriteString(w, `{"errors":false,"text":"Success","code":0}`)
}

// streams returns the records so far.
func (o *observed) streams() map[string][]any {
	streams := map[string][]any{}
	adder := func(source string) func(label string, record any) {
		return func(label string, record any) {
			name := o.mask(strings.TrimSuffix(source+" | "+label, " | ")).(string)
			streams[name] = append(streams[name], o.mask(record))
		}
	}
	_ = fs.WalkDir(os.DirFS(o.folder), ".", func(path string, _ fs.DirEntry, _ error) error {
		if path == "stdout" || strings.HasPrefix(path, "out/") {
			text, _ := os.ReadFile(filepath.Join(o.folder, path)) // a folder has none
			readOutputLines(string(text), adder(path))
		}
		return nil
	})
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, request := range o.requests {
		readRequest(request[0], request[1], adder(request[0]))
	}
	return streams
}

// jsonValues returns the values that follow each other in text, or else the text itself.
func jsonValues(text string) (values []any) {
	d := json.NewDecoder(strings.NewReader(text))
	d.UseNumber()
	for {
		var v any
		if err := d.Decode(&v); errors.Is(err, io.EOF) {
			return values
		} else if err != nil {
			return []any{text}
		}
		values = append(values, v)
	}
}

var (
	printedLine = regexp.MustCompile(`^\[\d+\] (\S+): (\[\[.*)$`)
	taggedLine  = regexp.MustCompile(`^(\S+): (\[\d.*)$`)
	generatedID = regexp.MustCompile(`"_id":"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"`)
	anyTime     = regexp.MustCompile(`(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d)(?:\.\d+)?Z?|\b(\d{10})(?:\d{3}|\d{9}|\.\d+)?\b`)
)

func readOutputLines(text string, add func(label string, record any)) {
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(line, "\n")
		label, records := "", []any{line}
		if m := printedLine.FindStringSubmatch(line); m != nil {
			label, records = m[1], []any{m[2]}
		} else if m := taggedLine.FindStringSubmatch(line); m != nil {
			label, records = m[1], jsonValues(m[2])
		} else if strings.HasPrefix(line, "{") {
			records = jsonValues(line)
		} else if strings.HasPrefix(line, "[{") {
			label = "array"
			records, _ = jsonValues(line)[0].([]any)
		}
		for _, record := range records {
			add(label, record)
		}
	}
}

func readRequest(head, body string, add func(label string, record any)) {
	switch {
	case strings.Contains(head, "/_bulk"):
		for item := range slices.Chunk(jsonValues(generatedID.ReplaceAllString(body, `"_id":"<id>"`)), 2) {
			add("", item)
		}
	case strings.Contains(head, "/loki/"):
		readLokiPush(body, add)
	case strings.Contains(head, "/services/collector"):
		for _, event := range jsonValues(body) {
			add("", event)
		}
	default:
		readOutputLines(body, func(label string, record any) {
			if label == "" {
				label = map[bool]string{true: "lines", false: "stream"}[strings.HasSuffix(body, "\n")]
			}
			add(label, record)
		})
	}
}

func readLokiPush(body string, add func(label string, record any)) {
	var push struct {
		Streams []struct {
			Stream map[string]any
			Values [][]any
		}
	}
	_ = json.Unmarshal([]byte(body), &push) // a bad body shows as missing records
	for _, stream := range push.Streams {
		for _, entry := range stream.Values {
			if line, _ := entry[1].(string); strings.HasPrefix(line, "{") {
				entry[1] = map[string]any{"json": jsonValues(line)[0]}
			}
			add(canonicalJSON(stream.Stream), entry)
		}
	}
}

// mask replaces what differs from run to run: the clock and the folder.
func (o *observed) mask(value any) any {
	switch v := value.(type) {
	case map[string]any:
		for key := range v {
			v[key] = o.mask(v[key])
		}
	case []any:
		for i := range v {
			v[i] = o.mask(v[i])
		}
	case string:
		v = strings.ReplaceAll(strings.ReplaceAll(v, o.folder, "__DIR__"), o.folderTag(), "__DIR_TAG__")
		return anyTime.ReplaceAllStringFunc(v, maskClock)
	case json.Number:
		if anyTime.ReplaceAllStringFunc(string(v), maskClock) == "<now>" {
			return "<now>"
		}
	}
	return value
}

func maskClock(text string) string {
	m := anyTime.FindStringSubmatch(text)
	at, _ := time.Parse(time.DateTime, m[1]+" "+m[2])
	if seconds, err := strconv.ParseInt(m[3], 10, 64); err == nil {
		at = time.Unix(seconds, 0)
	}
	if time.Since(at).Abs() < 5*time.Minute {
		return "<now>"
	}
	return text
}

// canonicalJSON writes a value with sorted keys, and with each decimal as the double that it is.
func canonicalJSON(value any) string {
	var parts []string
	switch v := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			parts = append(parts, strconv.Quote(key)+": "+canonicalJSON(v[key]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case []any:
		for _, item := range v {
			parts = append(parts, canonicalJSON(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case string:
		return strconv.Quote(v)
	case json.Number:
		if f, err := v.Float64(); err == nil && strings.ContainsAny(string(v), ".eE") {
			return strconv.FormatFloat(f, 'e', -1, 64)
		}
	}
	return fmt.Sprint(value)
}

// flatten returns a line for each record, stream by stream.
func flatten(streams map[string][]any) (lines []string) {
	for _, name := range slices.Sorted(maps.Keys(streams)) {
		for _, record := range streams[name] {
			lines = append(lines, name+": "+canonicalJSON(record))
		}
	}
	return lines
}
