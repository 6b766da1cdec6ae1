package http

import (
	"encoding/json"
	"net"
	"net/http"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/text/charset"
	"github.com/sluice/sluice/internal/text/framing"
	"github.com/sluice/sluice/internal/text/sample"
	"github.com/sluice/sluice/plugin"
)

// sampleDecoder reads each sample line of a trial as the body of a request.
func (in *input) sampleDecoder() plugin.Decoder {
	s := &sampleBodies{input: in}
	return &sample.Decoder{Decoder: s, Parses: true, Describe: s.describe}
}

// sampleBodies remembers the content type and the length of the latest body.
type sampleBodies struct {
	*input
	mediaType string
	length    int
	// utf8 says that the lines are text already, whatever charset the codec declares.
	utf8 bool
}

// StartFile implements framing.FileReader.
func (s *sampleBodies) StartFile(head string) { s.utf8 = head == charset.Mark }

// Decode takes a line that starts like JSON for application/json, and any other for text/plain.
func (s *sampleBodies) Decode(b *event.Batch, line string) {
	s.mediaType, s.length = "text/plain", len(line)
	start := strings.TrimSpace(line)
	if strings.HasPrefix(start, "{") || strings.HasPrefix(start, "[") && json.Valid([]byte(start)) {
		s.mediaType = "application/json"
	}
	d := s.codecFor(s.mediaType).NewDecoder()
	if s.utf8 {
		framing.StartFile(d, charset.Mark)
	}
	sample.Messages(d).Decode(b, line)
}

func (*sampleBodies) Flush(*event.Batch) {}

func (*sampleBodies) Held() int { return 0 }

func (s *sampleBodies) describe(events []*event.Event, from sample.Source) {
	r := &http.Request{
		Method: from.Pick(http.MethodPost, http.MethodPut), Proto: from.Pick("HTTP/1.1", "HTTP/1.0"), RequestURI: from.Pick("/", "/other"),
		Host: from.Pick("localhost:8080", "other.invalid:9191"), RemoteAddr: net.JoinHostPort(from.Sender.String(), "0"),
		Header: http.Header{"Content-Type": {s.mediaType + from.Pick("", "; charset=utf-8")}, "User-Agent": {from.Pick("sample", "other")}},
	}
	s.fields.of(r, s.length).apply(events)
}
