package otlp

import (
	"strings"
	"time"
)

// Result is the answer to a request that succeeded, wholly or in part.
type Result struct {
	// Rejected counts the records that were not taken. The protocol does not say which they are.
	Rejected int64
	// Message says why. With none rejected, it is a warning.
	Message string
}

// Append appends the result as an ExportLogsServiceResponse.
func (r Result) Append(dst []byte) []byte {
	if r == (Result{}) {
		return dst
	}
	dst, start := begin(dst, 1)
	dst = appendVarint(dst, 1, uint64(r.Rejected))
	return end(appendIfAny(dst, 2, r.Message), start)
}

// ParseResult reads an ExportLogsServiceResponse.
func ParseResult(message []byte) (result Result, err error) {
	err = each(message, 1, func(partial []byte) error {
		r := reader{rest: partial}
		for r.next() {
			switch r.FieldNum {
			case 1:
				result.Rejected = int64(r.varint())
			case 2:
				result.Message = r.text()
			}
		}
		return r.err
	})
	return result, err
}

// Status is the answer to a request that failed: a google.rpc.Status.
type Status struct {
	Code    Code
	Message string
	// Retry says that it has a RetryInfo, which asks for Delay.
	Retry bool
	Delay time.Duration
}

const retryInfoType = "type.googleapis.com/google.rpc.RetryInfo"

// Append appends the status as protobuf.
func (s Status) Append(dst []byte) []byte {
	dst = appendVarint(dst, 1, uint64(s.Code))
	dst = appendIfAny(dst, 2, s.Message)
	if !s.Retry {
		return dst
	}
	dst, detail := begin(dst, 3)
	dst, info := begin(appendString(dst, 1, retryInfoType), 2)
	dst, delay := begin(dst, 1)
	dst = appendVarint(dst, 1, uint64(s.Delay/time.Second))
	dst = appendVarint(dst, 2, uint64(s.Delay%time.Second))
	return end(end(end(dst, delay), info), detail)
}

// ParseStatus reads a google.rpc.Status.
func ParseStatus(message []byte) (s Status, err error) {
	r := reader{rest: message}
	for r.next() {
		switch r.FieldNum {
		case 1:
			s.Code = Code(r.varint())
		case 2:
			s.Message = r.text()
		case 3:
			r.fail(s.readDetail(r.bytes()))
		}
	}
	return s, r.err
}

func (s *Status) readDetail(detail []byte) error {
	var typeURL string
	var info []byte
	r := reader{rest: detail}
	for r.next() {
		switch r.FieldNum {
		case 1:
			typeURL = r.text()
		case 2:
			info = r.bytes()
		}
	}
	if r.err != nil || !strings.HasSuffix(typeURL, "/google.rpc.RetryInfo") {
		return r.err
	}
	s.Retry = true
	return each(info, 1, s.readDelay)
}

func (s *Status) readDelay(duration []byte) error {
	var seconds, nanos int32
	r := reader{rest: duration}
	for r.next() {
		switch r.FieldNum {
		case 1:
			seconds = int32(r.varint())
		case 2:
			nanos = int32(r.varint())
		}
	}
	s.Delay = max(time.Duration(seconds)*time.Second+time.Duration(nanos), 0)
	return r.err
}
