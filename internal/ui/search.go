package ui

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/config"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/plugin"
)

const (
	maxHits = 2000
	// A hit shows so many bytes of its line before and after what was sought.
	hitBefore, hitAfter = 40, 160
)

// hit is one line of a vertex that holds what was sought. Line is 0 if nobody wrote the vertex.
type hit struct {
	Pipeline  string `json:"pipeline"`
	Vertex    string `json:"vertex"`
	Component string `json:"component"`
	File      string `json:"file"`
	Line      int    `json:"line"`
	Text      string `json:"text"`
}

// search answers with the places in all pipelines where an id, a plugin, an option or a condition
// holds the text. It sees them as the pages do, so it cannot find a secret.
func (u *UI) search(q request) (any, error) {
	text := strings.TrimSpace(q.URL.Query().Get("text"))
	pattern, err := regexp.Compile("(?i)" + regexp.QuoteMeta(text))
	if err != nil {
		return nil, err
	}
	hits := []hit{}
	for _, p := range u.Pipelines() {
		if err := q.Context().Err(); err != nil {
			return nil, err
		}
		if text == "" {
			break
		}
		g := p.Pipeline.Graph
		if p.Pipeline.IsPlaceholder() {
			g, _ = config.Parse(p.Definition.Sources, p.Definition.Options) // as much of it as can be read
		}
		g, files := config.Conceal(g, p.Definition.Sources, u.Catalog)
		if q.locked != "" {
			files = nil
			withoutConfig(g.Vertices)
		}
		s := seeker{pattern: pattern, pipeline: p.Definition.Settings.PipelineID, files: files}
		s.vertices("", g.Vertices)
		slices.SortStableFunc(s.hits, func(a, b hit) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
		hits = append(hits, s.hits...)
	}
	// A vertex of just that name comes first, and then the pipeline on show.
	rank := func(h hit) (n int) {
		if !strings.EqualFold(h.Vertex, text) {
			n += 2
		}
		if h.Pipeline != q.URL.Query().Get("pipeline") {
			n++
		}
		return n
	}
	slices.SortStableFunc(hits, func(a, b hit) int { return rank(a) - rank(b) })
	return object{"hits": hits[:min(len(hits), maxHits)], "total": len(hits)}, nil
}

// seeker gathers the hits of one pipeline.
type seeker struct {
	pattern  *regexp.Regexp
	pipeline string
	files    map[string][]string
	hits     []hit

	// vertex is the one being searched, and seen the lines on which it has a hit.
	vertex hit
	seen   map[int]bool
}

func (s *seeker) vertices(parent string, vertices []*graph.Vertex) {
	for _, v := range vertices {
		s.vertex = hit{Pipeline: s.pipeline, Vertex: parent + v.ID, Component: v.Component}
		s.seen = map[int]bool{}
		s.entries(v.Options)
		for _, a := range v.Arms {
			if a.Condition != graph.Else {
				s.look(a.Condition, a.Pos)
			}
		}
		if len(s.seen) == 0 {
			s.look(v.ID+" "+v.Component, s.namePos(v))
		}
		s.vertices(parent+v.ID+"/", v.Shards)
	}
}

// namePos returns the first of a vertex's lines that holds what is sought, or else its very first.
func (s *seeker) namePos(v *graph.Vertex) plugin.Pos {
	written := excerpt(v, s.files[v.Pos.File])
	if written == nil {
		return plugin.Pos{}
	}
	at := v.Pos
	at.Line += max(slices.IndexFunc(written.Lines, s.pattern.MatchString), 0)
	return at
}

func (s *seeker) entries(entries []graph.Entry) {
	for _, e := range entries {
		s.look(e.Key, e.Pos)
		s.value(e.Value)
	}
}

func (s *seeker) value(v graph.Value) {
	s.look(v.Text, v.Pos)
	s.entries(v.Entries)
	for _, item := range v.Items {
		s.value(item)
	}
}

// look adds a hit for each line of a text that holds what is sought. The text starts at a place.
func (s *seeker) look(text string, at plugin.Pos) {
	if !s.pattern.MatchString(text) {
		return
	}
	lines := s.files[at.File]
	if at.Line < 1 || at.Line > len(lines) {
		s.add(plugin.Pos{}, text)
		return
	}
	count := strings.Count(text, "\n") + 1
	written := lines[at.Line-1 : min(at.Line-1+count, len(lines))]
	if !slices.ContainsFunc(written, s.pattern.MatchString) { // it is written in another way
		s.add(at, text)
	}
	for i, line := range written {
		if s.pattern.MatchString(line) {
			s.add(plugin.Pos{File: at.File, Line: at.Line + i}, line)
		}
	}
}

func (s *seeker) add(at plugin.Pos, line string) {
	if s.seen[at.Line] {
		return
	}
	s.seen[at.Line] = true
	h := s.vertex
	h.File, h.Line, h.Text = at.File, at.Line, s.shorten(line)
	s.hits = append(s.hits, h)
}

// shorten returns the part of a line round what is sought, which it must hold.
func (s *seeker) shorten(line string) string {
	line = strings.TrimSpace(line)
	place := s.pattern.FindStringIndex(line)
	start, end := max(place[0]-hitBefore, 0), min(place[1]+hitAfter, len(line))
	short := strings.ToValidUTF8(line[start:end], "")
	if start > 0 {
		short = "…" + short
	}
	if end < len(line) {
		short += "…"
	}
	return short
}
