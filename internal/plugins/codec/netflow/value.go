package netflow

import (
	"encoding/hex"
	"math"
	"math/big"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice/event"
)

// format says how a field's bytes become a value.
type format uint8

const (
	unsigned format = iota
	signed
	float
	text
	octets
	address
	mac
	skipped
	aclID
	applicationID
	forwardingStatus
	mplsLabel
	uptime
	seconds
	milliseconds
	ntpTime
)

// value falls back to hexadecimal for a length that the format cannot have.
func (d *decoder) value(a *event.Arena, h *header, f format, raw string) event.Value {
	out := d.text[:0]
	switch n := len(raw); {
	case f == unsigned && n <= 8 && number(raw) <= math.MaxInt64:
		return event.Int(int64(number(raw)))
	case f == unsigned && n <= 32:
		return event.BigInt(new(big.Int).SetBytes([]byte(raw)))
	case f == signed && n <= 8:
		return event.Int(int64(number(raw)) << (64 - 8*n) >> (64 - 8*n))
	case f == float && n == 4:
		return event.Float(float64(math.Float32frombits(uint32(number(raw)))))
	case f == float && n == 8:
		return event.Float(math.Float64frombits(number(raw)))
	case f == text:
		return event.String(strings.ToValidUTF8(strings.TrimRight(raw, "\x00"), "\uFFFD"))
	case f == forwardingStatus && 0 < n && n <= 4:
		return bitFields(a, uint64(raw[n-1]), bitField{"status", 6, 2}, bitField{"reason", 0, 6})
	case f == mplsLabel && n == 4:
		return bitFields(a, number(raw), bitField{"label", 12, 20}, bitField{"experimental", 9, 3}, bitField{"bottom_of_stack", 8, 1}, bitField{"ttl", 0, 8})
	case f == address && (n == 4 || n == 16):
		addr, _ := netip.AddrFromSlice([]byte(raw))
		out = addr.AppendTo(out)
	case f == mac && n == 6:
		out = appendGroups(out, raw, 1, ':')
	case f == aclID && n == 12:
		out = appendGroups(out, raw, 4, '-')
	case f == applicationID && 2 <= n && n <= 9:
		withEnterprise := n >= 7 && raw[0] == 20 // RFC 6759
		out, raw = append(strconv.AppendUint(out, number(raw[:1]), 10), ".."...), raw[1:]
		if withEnterprise {
			out, raw = append(strconv.AppendUint(out, number(raw[:4]), 10), ".."...), raw[4:]
		}
		out = strconv.AppendUint(out, number(raw), 10)
	case f >= uptime && n <= 8:
		out = event.AppendTime(out, h.instant(f, number(raw)))
	default:
		out = hex.AppendEncode(out, []byte(raw))
	}
	d.text = out
	return event.String(a.Text(out))
}

func (h *header) instant(f format, n uint64) time.Time {
	switch f {
	case seconds:
		return time.Unix(int64(n), 0)
	case milliseconds:
		return time.UnixMilli(int64(n))
	case ntpTime:
		const from1900 = 2_208_988_800
		return time.Unix(int64(n>>32)-from1900, int64(n&math.MaxUint32*1e9>>32))
	}
	ago := h.uptime - int64(n)
	if ago < math.MinInt32 { // the uptime has wrapped, as it does every 49 days
		ago += 1 << 32
	}
	return h.sent.Add(-time.Duration(ago) * time.Millisecond)
}

type bitField struct {
	name         string
	shift, width int
}

func bitFields(a *event.Arena, n uint64, fields ...bitField) event.Value {
	o := a.Object(len(fields))
	for _, f := range fields {
		o.Set(a, f.name, event.Int(int64(n>>f.shift&(1<<f.width-1))))
	}
	return o.Value()
}

func appendGroups(dst []byte, raw string, size int, separator byte) []byte {
	for ; len(raw) > size; raw = raw[size:] {
		dst = append(hex.AppendEncode(dst, []byte(raw[:size])), separator)
	}
	return hex.AppendEncode(dst, []byte(raw))
}
