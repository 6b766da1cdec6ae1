package kafkaclient

import "github.com/twmb/franz-go/pkg/kgo"

// Compression returns the codec that Kafka calls by the name; for any other name, no compression.
func Compression(name string) kgo.CompressionCodec {
	return map[string]kgo.CompressionCodec{
		"gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(), "lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
	}[name]
}
