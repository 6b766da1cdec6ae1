package top

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/cli/screen"
)

// listed is how many pipelines are on the screen at once.
const listed = 5

// view is the live screen's state.
type view struct {
	overview *api.Overview
	// stale is why the overview is not the latest.
	stale error
	// pipeline is the id of the one whose vertices are shown.
	pipeline string
	order    int
	search   string
	typing   bool
	// offset is the first line shown of the part that scrolls, and page how many fit.
	offset, page int
}

// selected returns the index of the pipeline to show, at first the one in the worst state, or -1.
func (v *view) selected() int {
	pipelines := v.overview.Pipelines
	if i := slices.IndexFunc(pipelines, func(p api.PipelineOverview) bool { return p.ID == v.pipeline }); i >= 0 {
		return i
	}
	for _, status := range []string{"red", "yellow", ""} {
		if i := slices.IndexFunc(pipelines, func(p api.PipelineOverview) bool { return strings.HasPrefix(p.Status, status) }); i >= 0 {
			if v.pipeline == "" {
				v.pipeline = pipelines[i].ID
			}
			return i
		}
	}
	return -1
}

// frame returns exactly as many lines as there are rows.
func (v *view) frame(columns, rows int) []line {
	pipelines, i := v.overview.Pipelines, v.selected()
	head, body := []line{title(v.overview)}, []line{nil, styled("", "No pipeline is running yet.")}
	if v.stale != nil {
		head[0] = styled(screen.Red, "STALE, retrying: %s", screen.Safe(v.stale.Error()))
	}
	heading := len(body)
	if i >= 0 {
		first, mark := max(0, min(i-listed/2, len(pipelines)-listed)), -1
		if len(pipelines) > 1 {
			mark = i - first
			head[0] = append(head[0], span{"", fmt.Sprintf("  pipeline %d of %d, tab for the next", i+1, len(pipelines))})
		}
		head = append(append(head, nil), pipelineRows(pipelines[first:min(first+listed, len(pipelines))], mark)...)
		body = details(&pipelines[i], columns)
		heading = len(body)
		body = append(body, vertexRows(pipelines[i].Vertices, orders()[v.order], v.search, columns)...)
	}
	v.page = max(1, rows-len(head)-1)
	v.offset = max(0, min(v.offset, len(body)-v.page))
	end := min(len(body), v.offset+v.page)
	lines := append(head, body[v.offset:end]...)
	if v.offset > heading {
		lines[len(head)] = body[heading]
	}
	lines = append(lines, make([]line, rows)...)[:rows-1]
	footer := fmt.Sprintf("q quit  ↑↓ scroll  s sort: %s  / find", orders()[v.order].name)
	if v.typing {
		footer = "find: " + screen.Safe(v.search) + "_  (enter keeps, esc clears)"
	} else if v.search != "" {
		footer += ": " + screen.Safe(v.search)
	}
	if last := end - heading - 1; last > 0 {
		footer += fmt.Sprintf("  vertices %d-%d of %d", max(1, v.offset-heading+1), last, len(body)-heading-1)
	}
	return append(lines, line{{screen.Inverse, screen.Pad(footer, columns)}})
}

// cutKey splits off the first key of what a terminal sent: a character or an escape sequence.
func cutKey(input string) (key, rest string) {
	_, size := utf8.DecodeRuneInString(input)
	if strings.HasPrefix(input, "\x1b[") || strings.HasPrefix(input, "\x1bO") {
		size = min(len(input), len(input)-len(strings.TrimLeft(input[2:], "0123456789;"))+1)
		return "\x1b[" + input[2:size], input[size:]
	}
	return input[:size], input[size:]
}

// press carries out the keys in input, and reports whether one of them quits.
func (v *view) press(input string) (quit bool) {
	for input != "" {
		var key string
		key, input = cutKey(input)
		switch {
		case key == "\x03" || key == "\x04" || key == "q" && !v.typing:
			return true
		case key == "\x1b":
			v.search, v.typing = "", false
		case v.typing && key[0] != '\x1b':
			v.edit(key)
		default:
			v.move(key)
		}
	}
	return false
}

func (v *view) edit(key string) {
	switch r, _ := utf8.DecodeRuneInString(key); {
	case r == '\r' || r == '\n':
		v.typing = false
	case r == '\x7f' || r == '\b':
		_, size := utf8.DecodeLastRuneInString(v.search)
		v.search = v.search[:len(v.search)-size]
	case unicode.IsPrint(r):
		v.search, v.offset = v.search+key, 0
	}
}

func (v *view) move(key string) {
	switch key {
	case "j", "\x1b[B":
		v.offset++
	case "k", "\x1b[A":
		v.offset--
	case " ", "\x1b[6~":
		v.offset += max(1, v.page-1)
	case "b", "\x1b[5~":
		v.offset -= max(1, v.page-1)
	case "g", "\x1b[H", "\x1b[1~":
		v.offset = 0
	case "G", "\x1b[F", "\x1b[4~":
		v.offset = 1 << 30
	case "s":
		v.order, v.offset = (v.order+1)%len(orders()), 0
	case "/":
		v.search, v.typing = "", true
	case "\t", "\x1b[C":
		v.turn(1)
	case "\x1b[Z", "\x1b[D":
		v.turn(-1)
	}
}

func (v *view) turn(by int) {
	if pipelines := v.overview.Pipelines; len(pipelines) > 0 {
		v.pipeline, v.offset = pipelines[(v.selected()+by+len(pipelines))%len(pipelines)].ID, 0
	}
}
