package csvrow

import (
	"strings"

	"github.com/sluice/sluice/event"
)

// Writer writes rows as Ruby's CSV does.
type Writer struct {
	Separator, Quote, End string
	// ForceQuotes quotes every value, and BareEmpty leaves empty text without quotes, like null.
	ForceQuotes, BareEmpty bool
}

// AppendRow appends a row of n values, which cell gives.
func (w *Writer) AppendRow(dst []byte, n int, cell func(i int) event.Value) []byte {
	for i := range n {
		if i > 0 {
			dst = append(dst, w.Separator...)
		}
		v := cell(i)
		text := v.Text()
		if w.ForceQuotes || text == "" && !v.IsNull() && !w.BareEmpty || w.isSpecial(text) {
			dst = append(dst, w.Quote...)
			dst = append(dst, strings.ReplaceAll(text, w.Quote, w.Quote+w.Quote)...)
			dst = append(dst, w.Quote...)
		} else {
			dst = append(dst, text...)
		}
	}
	return append(dst, w.End...)
}

func (w *Writer) isSpecial(text string) bool {
	return strings.ContainsAny(text, "\r\n") || strings.ContainsAny(text, w.Separator) || strings.Contains(text, w.Quote) ||
		w.End != "" && strings.Contains(text, w.End)
}
