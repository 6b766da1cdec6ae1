package otlp

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

// Code is a gRPC status code.
type Code uint32

// The codes that Sluice sends or tells apart.
const (
	OK                Code = 0
	Cancelled         Code = 1
	Unknown           Code = 2
	InvalidArgument   Code = 3
	DeadlineExceeded  Code = 4
	PermissionDenied  Code = 7
	ResourceExhausted Code = 8
	Aborted           Code = 10
	OutOfRange        Code = 11
	Unimplemented     Code = 12
	Internal          Code = 13
	Unavailable       Code = 14
	DataLoss          Code = 15
	Unauthenticated   Code = 16
)

var codeNames = [...]string{
	"OK", "CANCELLED", "UNKNOWN", "INVALID_ARGUMENT", "DEADLINE_EXCEEDED", "NOT_FOUND", "ALREADY_EXISTS", "PERMISSION_DENIED",
	"RESOURCE_EXHAUSTED", "FAILED_PRECONDITION", "ABORTED", "OUT_OF_RANGE", "UNIMPLEMENTED", "INTERNAL", "UNAVAILABLE", "DATA_LOSS",
	"UNAUTHENTICATED",
}

func (c Code) String() string {
	if int(c) < len(codeNames) {
		return codeNames[c]
	}
	return "code " + strconv.Itoa(int(c))
}

// FrameHead is the size of what precedes a gRPC message: whether it is compressed, and its length.
const FrameHead = 5

// Frame returns a copy of a message in its frame.
func Frame(message []byte, compressed bool) []byte {
	frame := make([]byte, FrameHead, FrameHead+len(message))
	if compressed {
		frame[0] = 1
	}
	binary.BigEndian.PutUint32(frame[1:], uint32(len(message)))
	return append(frame, message...)
}

// Unframe returns the one message of a body.
func Unframe(body []byte) (message []byte, compressed bool, err error) {
	if len(body) < FrameHead || body[0] > 1 || int64(binary.BigEndian.Uint32(body[1:])) != int64(len(body)-FrameHead) {
		return nil, false, errors.New("the body is not exactly one gRPC message")
	}
	return body[FrameHead:], body[0] == 1, nil
}

// SetIn writes the status as gRPC's headers, whose names it starts with prefix.
func (s Status) SetIn(h http.Header, prefix string) {
	h.Set(prefix+"Grpc-Status", strconv.Itoa(int(s.Code)))
	if s.Message != "" {
		h.Set(prefix+"Grpc-Message", url.PathEscape(s.Message))
	}
	if s.Retry {
		h.Set(prefix+"Grpc-Status-Details-Bin", base64.RawStdEncoding.EncodeToString(s.Append(nil)))
	}
}

// StatusIn reads gRPC's headers or trailers, and reports whether they have a status.
func StatusIn(h http.Header) (Status, bool) {
	code, err := strconv.ParseUint(h.Get("Grpc-Status"), 10, 31)
	if err != nil {
		return Status{}, false
	}
	// The details are optional, so the code stands even if they cannot be read.
	details, _ := base64.RawStdEncoding.DecodeString(strings.TrimRight(h.Get("Grpc-Status-Details-Bin"), "="))
	s, _ := ParseStatus(details)
	s.Code, s.Message = Code(code), h.Get("Grpc-Message")
	if unescaped, err := url.PathUnescape(s.Message); err == nil {
		s.Message = unescaped
	}
	return s, true
}
