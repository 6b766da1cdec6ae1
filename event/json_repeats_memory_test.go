package event

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

func TestSharedRepeatsHoldAFewMiBWhateverTheirShape(t *testing.T) {
	liveHeap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	for name, format := range map[string]string{
		"deep":    strings.Repeat(`{"a":`, 60) + `"%0600d"` + strings.Repeat("}", 60),
		"spaced":  strings.Repeat(`{"a": `, 60) + `"%0500d"` + strings.Repeat("}", 60),
		"objects": `{"a":[` + strings.Repeat(`{},`, 60) + `"%0600d"]}`,
		"invalid": `{"a":{"b":"` + strings.Repeat("\xff", 900) + `%05d"}}`,
	} {
		for i := range repeats {
			putRepeat(uint64(i), nil)
		}
		before, shared := liveHeap(), 0
		for i := range 2500 {
			d, text := JSONDecoder{ShareRepeats: true}, `{"pod":`+fmt.Sprintf(format, i)+"}"
			for range 20 {
				v, _ := d.Parse(new(Arena), text)
				if pod, _ := v.Object().Get("pod"); pod.Object().frozen() {
					shared++
					break
				}
			}
		}
		if grown := liveHeap() - before; grown > 6<<20 || shared < 2000 {
			t.Errorf("%s: %d objects were shared, and the table holds %d KiB", name, shared, grown>>10)
		}
	}
}
