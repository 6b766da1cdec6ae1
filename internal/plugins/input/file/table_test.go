package file

import (
	"fmt"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/text/charset"
)

const tabled = `,"codec":{"csv":{"autodetect_column_names":true}}`

func (r *rig) restart() {
	r.stop()
	r.start()
}

// leave does what a stop does before the checkpoints are closed.
func (r *rig) leave() { r.must(r.in.watcher.leave()) }

func TestHeaderIsReadAgain(t *testing.T) {
	for _, name := range []string{"UTF-8", "UTF-16LE", "UTF-16BE"} {
		for _, chunk := range []int{1, 5, 999} {
			t.Run(fmt.Sprint(name, "/", chunk), func(t *testing.T) {
				c, _ := charset.Find(name)
				r := newRig(t, "*", tabled+fmt.Sprintf(`,"file_sort_by":"path","file_chunk_size":%d`, chunk))
				r.add("a", c.Encode("\uFEFF\r\nitem,\"the\ncount\"\r\nbolt,4\r\n"))
				r.add("b", c.Encode("\uFEFFuser,ro"))
				r.start()
				r.want("")
				r.add("a", c.Encode("nut,9\r\n"))
				r.want("item=nut,the\ncount=9")
				r.add("b", c.Encode("le\nada,admin\n"))
				r.want("user=ada,role=admin")
				r.restart()
				r.add("b", c.Encode("bob,guest\n"))
				r.want("user=bob,role=guest")
			})
		}
	}
}

func TestHeaderInsideAPackedFile(t *testing.T) {
	r := newRig(t, "*", reading+tabled+`,"file_chunk_size":4`)
	r.add("a.gz", zipped("a,b\n1,2\n3,4\n"))
	r.start()
	eventops.Release(r.look()[:1], nil)
	r.restart()
	r.want("a=3,b=4")
}

func TestHeaderAfterRotation(t *testing.T) {
	for successor, want := range map[string]string{
		"item,count\nnut,9\n": "item=nut,count=9",
		"part,price\nnut,9\n": "part=nut,price=9",
		"item,2024\nnut,9\n":  "item=nut,2024=9",
		"nut,9\n":             "item=nut,count=9",
		"\x00\x00\x00nut,9\n": "item=nut,count=9",
	} {
		r := newRig(t, "a.csv", beginning+tabled)
		r.set("a.csv", "item,count\nbolt,4\n")
		r.start()
		r.want("item=bolt,count=4")
		r.stop()
		r.set("a.csv.1.gz", zipped(r.content("a.csv")+"pin,1\n"))
		r.set("a.csv", successor)
		r.start()
		r.want("item=pin,count=1|" + want)
		r.restart()
		r.add("a.csv", "nut,9\n")
		r.want(want)
	}
}

func TestOpenRowStaysBehindTheOffset(t *testing.T) {
	r := newRig(t, "a", beginning+tabled)
	r.add("a", "id,note\n0,first\n1,\"jams\n\ntray 2, again\n")
	r.start()
	r.want("id=0,note=first")
	r.leave()
	r.want("")
	r.restart()
	r.want("")
	r.add("a", "called\"\n2,done\n")
	r.want("id=1,note=jams\n\ntray 2, again\ncalled|id=2,note=done")
}

func TestRowKeepsTheDelimiterInAQuotedValue(t *testing.T) {
	r := newRig(t, "a", beginning+tabled+`,"delimiter":"~"`)
	r.add("a", "id,note~1,\"a~b\nc\"~")
	r.start()
	r.want("id=1,note=a~b\nc")
}

func TestStrayQuoteIsGivenUp(t *testing.T) {
	r := newRig(t, "a", beginning+tabled)
	r.add("a", "id,note\n1,\"stray\n")
	r.start()
	r.skew = time.Minute
	r.want("") // it holds up no other row
	r.add("a", "2,done\n")
	r.want(`1,"stray|id=2,note=done`)
}
