package layout

import (
	"fmt"
	"html"
	"strings"
	"unicode"
)

// Box is a vertex in a picture. Kind picks its colour: input, queue, filter, predicate or output.
type Box struct{ Title, Subtitle, Kind string }

// Arrow is an edge in a picture, between the boxes of the given indexes.
type Arrow struct {
	From, To int
	Label    string
	Dashed   bool
}

const svgStyle = `<style>
svg{--page:#fff;--box:#fff;--ink:#17212e;--soft:#566273;--line:#8b96a5;background:var(--page);font:11px ui-monospace,Menlo,Consolas,monospace}
@media (prefers-color-scheme:dark){svg{--page:#10151c;--box:#1a212b;--ink:#e6ebf2;--soft:#9aa7b8;--line:#66748a}}
text{text-anchor:middle;fill:#566273;fill:var(--soft)}
.id{font-size:13px;font-weight:600;fill:#17212e;fill:var(--ink)}
path{fill:none;stroke:#8b96a5;stroke:var(--line);stroke-width:1.5}
marker path{stroke:none;fill:#8b96a5;fill:var(--line)}
rect{fill:#fff;fill:var(--box);stroke-width:1.5}
.input{stroke:#0d9488}.queue{stroke:#64748b}.filter{stroke:#3b82f6}.predicate{stroke:#8b5cf6}.output{stroke:#db2777}
</style>
<marker id="head" viewBox="0 0 8 8" refX="7" refY="4" markerWidth="5" markerHeight="5" orient="auto"><path d="M0 0L8 4L0 8z"/></marker>
`

// SVG returns a picture that stands alone, and follows the viewer's light or dark theme. Long
// texts are cut short, and kept whole as tooltips.
func SVG(boxes []Box, arrows []Arrow) []byte {
	const titleChar, smallChar = 7.9, 6.7 // the widths of the style's two monospace sizes
	sizes, edges := make([]Size, len(boxes)), make([]Edge, len(arrows))
	for i, b := range boxes {
		sizes[i] = Size{float64(int(max(titleChar*length(b.Title), smallChar*length(b.Subtitle), 120)/2)*2 + 28), 48}
	}
	for i, a := range arrows {
		edges[i] = Edge{From: a.From, To: a.To}
		if a.Label != "" {
			edges[i].Size = Size{float64(int(smallChar*length(a.Label)) + 12), 18}
		}
	}
	d := Arrange(sizes, edges)
	out := fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%.0f" viewBox="0 0 %.0[1]f %.0[2]f">`+"\n%s", d.W, d.H, svgStyle)
	for i, route := range d.Routes {
		out = fmt.Appendf(out, `<path marker-end="url(#head)" d="M%.0f %.0f`, route.Points[0].X, route.Points[0].Y)
		for k, p := range route.Points[1:] {
			from := route.Points[k]
			out = fmt.Appendf(out, "C%.0f %.0f %.0f %.0[2]f %.0[3]f %.0f", from.X, (from.Y+p.Y)/2, p.X, p.Y)
		}
		if arrows[i].Dashed {
			out = append(out, `" stroke-dasharray="5 4`...)
		}
		out = append(out, "\"/>\n"...)
	}
	for i, a := range arrows {
		if a.Label != "" {
			out = appendFrame(out, d.Routes[i].Label, edges[i].Size, "label", a.Label)
			out = fmt.Appendf(out, "<text y=\"4\">%s</text></g>\n", escape(short(a.Label)))
		}
	}
	for i, b := range boxes {
		out = appendFrame(out, d.Boxes[i], sizes[i], b.Kind, b.Title)
		out = fmt.Appendf(out, "<text class=\"id\" y=\"-3\">%s</text><text y=\"14\">%s</text></g>\n", escape(short(b.Title)), escape(short(b.Subtitle)))
	}
	return append(out, "</svg>\n"...)
}

// appendFrame opens a group that is centred on a rectangle.
func appendFrame(out []byte, at Point, s Size, class, tooltip string) []byte {
	return fmt.Appendf(out, `<g transform="translate(%.0f %.0f)"><title>%s</title><rect class="%s" x="%g" y="%g" width="%g" height="%g" rx="8"/>`,
		at.X, at.Y, escape(tooltip), escape(class), -s.W/2, -s.H/2, s.W, s.H)
}

func short(text string) string {
	const most = 48
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return text
}

// length returns how many columns a text takes once it is cut short.
func length(text string) (columns float64) {
	for _, r := range short(text) {
		columns++
		if unicode.In(r, unicode.Han, unicode.Hangul, unicode.Hiragana, unicode.Katakana) {
			columns++
		}
	}
	return columns
}

// escape also replaces what XML cannot hold.
func escape(text string) string {
	return html.EscapeString(strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text))
}
