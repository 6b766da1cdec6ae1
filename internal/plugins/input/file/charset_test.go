package file

import (
	"testing"

	"github.com/sluice/sluice/internal/text/charset"
)

func TestMarkedFileResumesInItsOwnCharset(t *testing.T) {
	for _, name := range []string{"UTF-8", "UTF-16LE", "UTF-16BE"} {
		for _, declared := range []string{"", "CP1252", "UTF-16"} {
			t.Run(name+"/"+declared, func(t *testing.T) {
				c, _ := charset.Find(name)
				r := newRig(t, "a", beginning+`,"codec":{"plain":{"charset":"`+declared+`"}}`)
				r.add("a", c.Encode(charset.Mark+"één\r\nਊ"))
				r.start()
				r.want("één")
				r.restart()
				r.add("a", c.Encode("🙂\r\nlast\r\n"))
				r.want("ਊ🙂|last")
			})
		}
	}
}

func TestOnlyTheStartOfAFileHoldsAMark(t *testing.T) {
	r := newRig(t, "a", beginning+`,"codec":{"plain":{"charset":"ISO-8859-1"}}`)
	r.add("a", "one\n\xff\xfeab\n")
	r.start()
	r.want("one|ÿþab")
}
