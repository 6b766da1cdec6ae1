package clickhouse

import (
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/net/httpclient"
	"github.com/sluice/sluice/plugin"
)

// ClickHouse's error codes. Its HTTP status says little: a bad row and a full disk can both be 500.
const (
	tooManyQueries = 202
	memoryLimit    = 241
	tooManyParts   = 252
)

// outcome returns what an answer means for the rows of an insert.
func outcome(r *httpclient.Response) error {
	body := string(r.Body)
	code := exceptionCode(r.Header.Get("X-ClickHouse-Exception-Code"), body)
	switch {
	case code == 0:
		return r.Blameless()
	case code == tooManyParts && strings.Contains(body, "Too many partitions"):
		return plugin.Divisible(r.Err())
	case code == tooManyParts, code == tooManyQueries, code == memoryLimit:
		return plugin.Throttled(r.Err(), 0)
	case blamesRow(code, body):
		return plugin.Divisible(r.Err())
	}
	return r.Err()
}

// exceptionCode returns 0 if the answer has no exception. One with the status 200 can have one.
func exceptionCode(header, body string) int {
	if header == "" && strings.Contains(body, "DB::") {
		_, rest, _ := strings.Cut(body, "Code: ")
		header = rest[:strings.IndexAny(rest+".", ".,")]
	}
	code, _ := strconv.Atoi(header) // 0 for any other text
	return code
}

func blamesRow(code int, body string) bool {
	switch code {
	case 6, 25, 26, 27, 38, 41, 72, 130, 376, 467, 675, 676: // a value cannot be parsed
		return true
	case 69, 128, 131, 321, 407, 691: // a value is out of range
		return true
	case 117, 190, 349, 395, 469: // an unknown field, arrays of unlike lengths, a null, throwIf or a constraint
		return true
	case 3, 32, 33, 159, 209, 210: // the connection broke or timed out in the middle of a row
		return false
	}
	return strings.Contains(body, "the value of key ") || strings.Contains(body, "(at row ")
}
