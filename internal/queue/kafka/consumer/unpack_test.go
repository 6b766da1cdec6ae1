package consumer

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Whatever a batch holds, reading it ends, and gives each of its offsets at most once.
func FuzzLargeBatch(f *testing.F) {
	record := kmsg.Record{Length: 11, OffsetDelta: 1, Value: []byte("hello")}
	for codec := range int16(6) {
		f.Add(codec, int32(2), record.AppendTo(nil))
	}
	f.Fuzz(func(t *testing.T, attributes int16, count int32, records []byte) {
		header := kmsg.RecordBatch{FirstOffset: 10, Length: int32(49 + len(records)), Magic: 2, Attributes: attributes, LastOffsetDelta: 4, NumRecords: count, Records: records}
		b, err := firstBatch(header.AppendTo(nil))
		if err != nil {
			t.Fatal(err)
		}
		b.Partition, b.next, b.recordBytes = new(Partition), 11, 64
		for last := int64(10); b.next < b.end; {
			read, _ := b.read(2)
			for _, r := range read.Records {
				if r.Offset <= last || r.Offset > 14 {
					t.Fatalf("offset %d follows %d", r.Offset, last)
				}
				last = r.Offset
			}
		}
	})
}
