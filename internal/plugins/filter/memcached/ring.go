package memcached

import (
	"cmp"
	"crypto/sha1"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"net"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/sluice/sluice/plugin"
)

// ring places keys on the servers that Logstash's client, Dalli, places them on, so that the two
// can share a cache.
type ring struct {
	servers []*server
	points  []point // in order; none if there is one server
}

type point struct {
	hash   uint32
	server *server
}

const pointsPerServer = 160

func newRing(hosts []string, env *plugin.Env) *ring {
	r, total := new(ring), 0
	form := regexp.MustCompile(`^(\[[\da-fA-F:]+\]|[^:@]+)(?::(\d{1,5}))?(?::([1-9]\d{0,3}))?/?$`)
	for host := range strings.FieldsFuncSeq(strings.Join(hosts, ","), func(r rune) bool { return r == ',' }) {
		parts := form.FindStringSubmatch(strings.TrimPrefix(strings.TrimSpace(host), "memcached://"))
		if strings.Contains(host, "@") {
			env.Errorf(plugin.CodeUnsupported, env.Within("hosts", host), "a host with a user and password is not supported")
			continue
		} else if parts == nil {
			env.Errorf(plugin.CodeInvalidOption, env.Within("hosts", host), "%q is not a host, host:port or host:port:weight", host)
			continue
		}
		name, port, weight := strings.Trim(parts[1], "[]"), cmp.Or(parts[2], "11211"), parts[3]
		s := newServer("tcp", net.JoinHostPort(name, port), name+":"+port)
		if strings.HasPrefix(name, "/") {
			s, weight = newServer("unix", name, name), parts[2]
		}
		s.weight, _ = strconv.Atoi(weight)
		s.weight = max(s.weight, 1)
		r.servers, total = append(r.servers, s), total+s.weight
	}
	if len(r.servers) == 0 && env.Errors() == 0 {
		env.Errorf(plugin.CodeInvalidOption, env.At("hosts"), "hosts names no host")
	}
	if len(r.servers) < 2 {
		return r
	}
	for _, s := range r.servers {
		for i := range len(r.servers) * pointsPerServer * s.weight / total {
			sum := sha1.Sum(fmt.Appendf(nil, "%s:%d", s.name, i))
			r.points = append(r.points, point{binary.BigEndian.Uint32(sum[:]), s})
		}
	}
	slices.SortStableFunc(r.points, func(a, b point) int { return cmp.Compare(a.hash, b.hash) })
	return r
}

// serverFor returns the owner of the last point that is not past the key's hash.
func (r *ring) serverFor(key string) *server {
	if len(r.points) == 0 {
		return r.servers[0]
	}
	hash := crc32.ChecksumIEEE([]byte(key))
	past := sort.Search(len(r.points), func(i int) bool { return r.points[i].hash > hash })
	return r.points[(past+len(r.points)-1)%len(r.points)].server
}

func (r *ring) Close() error {
	for _, s := range r.servers {
		_ = s.pool.Close() // never fails
	}
	return nil
}
