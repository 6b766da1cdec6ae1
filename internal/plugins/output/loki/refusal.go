package loki

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

var (
	// aboutEntries tells Loki's refusals from a 400 for a wrong path, or for HTTP on a port with TLS.
	aboutEntries = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\b(streams?|entry|entries|labels?|timestamp)\b`) })
	// repeats comes before each reason, unless there is only one refused entry.
	repeats = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|; )(\d+) errors like: `) })
	badTime = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)^entry for stream '.*' has (timestamp too (?:old|new)): ([^\s,]+)`)
	})
	tooLong = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?is)^max entry size '(\d+)' bytes exceeded for stream .* length '(\d+)' bytes\s*$`)
	})
)

// refused reads the body of a 400, after which Loki has kept the entries that it found no fault with.
// It returns the reason for each of the others by its event's index, or nil if the body does not
// tell exactly which those are.
func refused(body string, entries []entry) map[int]string {
	if strings.Contains(body, fmt.Sprintf("total ignored: %d out of %[1]d for stream", len(entries))) {
		reasons := map[int]string{}
		for _, e := range entries {
			reasons[e.index] = "entry too far behind the newest of its stream"
		}
		return reasons
	}

	count, complaints := 1, []string{body}
	if numbers := repeats().FindAllStringSubmatch(body, -1); numbers != nil {
		count, complaints = 0, repeats().Split(body, -1)[1:]
		for _, number := range numbers {
			n, _ := strconv.Atoi(number[1]) // a wrong count matches nothing
			count += n
		}
	}
	bySecond, byLength := map[int64]string{}, map[string]string{}
	for _, complaint := range complaints {
		if m := badTime().FindStringSubmatch(complaint); m != nil {
			at, _ := time.Parse(time.RFC3339, m[2]) // a wrong time matches nothing
			bySecond[at.Unix()] = m[1] + ": " + m[2]
		} else if m := tooLong().FindStringSubmatch(complaint); m != nil {
			byLength[m[2]] = fmt.Sprintf("the line has %s bytes, and the limit is %s", m[2], m[1])
		} else {
			return nil
		}
	}
	reasons := map[int]string{}
	for _, e := range entries {
		if reason := bySecond[e.second]; reason != "" {
			reasons[e.index] = reason
		} else if reason := byLength[strconv.Itoa(e.lineBytes)]; reason != "" {
			reasons[e.index] = reason
		}
	}
	if len(reasons) != count {
		return nil
	}
	return reasons
}
