//go:build services

package redis

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/sluice/sluice/internal/net/linktest"
	"github.com/sluice/sluice/internal/net/tlsconfig/tlstest"
	jsoncodec "github.com/sluice/sluice/internal/plugins/codec/json"
	redisoutput "github.com/sluice/sluice/internal/plugins/output/redis"
	"github.com/sluice/sluice/plugin/plugintest"
)

// node is a redis-server of the test's own.
type node struct {
	*redis.Client
	address, port string
	kill          func()
}

func freePort(t *testing.T) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	return fmt.Sprint(l.Addr().(*net.TCPAddr).Port)
}

func launch(t *testing.T, config string, args ...string) *node {
	dir, port := t.TempDir(), freePort(t)
	path := filepath.Join(dir, "redis.conf")
	if err := os.WriteFile(path, fmt.Appendf(nil, "bind 127.0.0.1\nport %s\ndir %q\n%s\n", port, dir, config), 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("redis-server", append([]string{path}, args...)...)
	if err := cmd.Start(); err != nil {
		t.Fatalf("run scripts/services install redis: %v", err)
	}
	n := &node{address: "127.0.0.1:" + port, port: port, kill: func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait() // reports the kill
	}}
	t.Cleanup(n.kill)
	n.Client = connect(t, n.address)
	return n
}

// sender returns a function that makes attempts until the redis output has delivered the items.
func sender(t *testing.T, options string) func(items []string) {
	out := plugintest.Start(t, plugintest.NewLoader(t, redisoutput.Spec(), jsoncodec.Spec()), "{"+options+"}")
	return func(items []string) {
		linktest.Eventually(t, "the delivery", func() bool {
			return errors.Join(plugintest.Send(t.Context(), out, plugintest.Events(t, items...))...) == nil
		})
	}
}

func TestAFullServerIsDrained(t *testing.T) {
	n := launch(t, "")
	fill(t, n, "k", numbered(0, 300))
	n.ConfigSet(background, "maxmemory", "1")
	if err := n.RPush(background, "k", "x").Err(); !redis.HasErrorPrefix(err, "OOM") {
		t.Fatalf("the server is not full: %v", err)
	}
	r := read(t, start(t, listAt(n.address, "k")))
	plugintest.Ack(r.want(numbered(0, 300)), errors.New("given up"))
	r.accept(numbered(0, 300))
	wantNoKeys(t, n.Client, "k")
}

func TestAnOldServerWithRenamedCommands(t *testing.T) {
	n := launch(t, `rename-command blmove ""
rename-command hello ""
rename-command ltrim "cut'"
rename-command eval run
rename-command subscribe listen`)
	const names = `, "command_map": {"LTRIM": "cut'", "eval": "run", "subscribe": "listen"}`
	r := read(t, start(t, listAt(n.address, "k")+names))
	for from := range 2 {
		fill(t, n, "k", numbered(from, from+1))
		r.accept(numbered(from, from+1))
		wantNoKeys(t, n.Client, "k")
	}
	r = read(t, start(t, fmt.Sprintf(`"host": %q, "key": "c", "data_type": "channel"`, n.address)+names))
	linktest.Eventually(t, "the subscription", func() bool { return n.Publish(background, "c", `{"n": 0}`).Val() == 1 })
	r.accept(numbered(0, 1))
}

func TestTLSAndAUnixSocket(t *testing.T) {
	ca, port := tlstest.NewCA(t), freePort(t)
	cert, socket := ca.Issue("127.0.0.1"), filepath.Join(t.TempDir(), "s")
	launch(t, fmt.Sprintf("tls-port %s\ntls-cert-file %q\ntls-key-file %q\ntls-auth-clients no\nunixsocket %q", port, cert.File, cert.KeyFile, socket))
	r := read(t, start(t, fmt.Sprintf(`"path": %q, "key": "k", "data_type": "list", "db": 2`, socket)))
	send := sender(t, listAt("127.0.0.1:"+port, "k")+fmt.Sprintf(`, "db": 2, "ssl_enabled": true, "ssl_certificate_authorities": [%q]`, ca.File))
	for from := range 2 {
		send(numbered(from, from+1))
		r.accept(numbered(from, from+1))
	}
}

func TestSentinelFailover(t *testing.T) {
	master := launch(t, "repl-diskless-sync-delay 0")
	replica := launch(t, "replicaof 127.0.0.1 "+master.port)
	linktest.Eventually(t, "the replica", func() bool { return strings.Contains(master.Info(background, "replication").Val(), "state=online") })
	sentinel := launch(t, "user watcher on >secret &* +@all\nsentinel monitor m 127.0.0.1 "+master.port+" 1\nsentinel down-after-milliseconds m 2000\nsentinel failover-timeout m 4000", "--sentinel")
	linktest.Eventually(t, "the Sentinel", func() bool {
		return strings.Contains(fmt.Sprint(sentinel.Do(background, "sentinel", "replicas", "m").Val()), replica.port)
	})
	options := listAt(sentinel.address, "k") + `, "sentinel_master": "m", "sentinel_username": "watcher", "sentinel_password": "secret"`
	r, send := read(t, start(t, options)), sender(t, options)
	send(numbered(0, 10))
	held := r.want(numbered(0, 10))
	claims := r.Plugin.(*input).list.claims
	linktest.Eventually(t, "the claim's copy", func() bool { return replica.ZCard(background, claims).Val() == 1 })
	master.kill()
	send(numbered(10, 20))
	plugintest.Ack(held, nil)
	linktest.Eventually(t, "the later items", func() bool { // the earlier ones may come again
		events := r.rest()
		defer plugintest.Ack(events, nil)
		return strings.Contains(strings.Join(texts(events), ""), `{"n":19}`)
	})
	wantNoKeys(t, replica.Client, "k")
}

func TestCluster(t *testing.T) {
	buses := []string{freePort(t), freePort(t)}
	commands := strings.TrimPrefix(documentedRights(), "~logs ~logs:sluice:* ")
	var nodes []*node
	for i, bus := range buses {
		nodes = append(nodes, launch(t, "cluster-enabled yes\ncluster-port "+bus+"\nuser u on >secret ~* +cluster|slots +asking "+commands))
		nodes[i].ClusterAddSlotsRange(background, i*8192, i*8192+8191)
	}
	nodes[0].Do(background, "cluster", "meet", "127.0.0.1", nodes[1].port, buses[1])
	for _, n := range nodes {
		linktest.Eventually(t, "the cluster", func() bool { return strings.Contains(n.ClusterInfo(background).Val(), "cluster_state:ok") })
	}
	for key, home := range map[string]int{"a": 1, "b": 0, "{a}.web": 1} {
		options := listAt(nodes[0].address, key) + `, "cluster": true, "username": "u", "password": "secret"`
		r, send := read(t, start(t, options)), sender(t, options)
		send(numbered(0, 10))
		plugintest.Ack(r.want(numbered(0, 10)), errors.New("given up"))
		r.accept(numbered(0, 10))
		wantNoKeys(t, nodes[home].Client, key)
		if key == "b" { // its slot moves while both are connected
			slot, id := nodes[0].ClusterKeySlot(background, key).Val(), nodes[1].ClusterMyID(background).Val()
			nodes[1].Do(background, "cluster", "setslot", slot, "importing", nodes[0].ClusterMyID(background).Val())
			for _, n := range []*node{nodes[1], nodes[0]} {
				if err := n.Do(background, "cluster", "setslot", slot, "node", id).Err(); err != nil {
					t.Fatal(err)
				}
			}
			send(numbered(10, 20))
			r.accept(numbered(10, 20))
		}
		r.stop()
	}
	options := fmt.Sprintf(`"host": %q, "key": "c", "data_type": "channel", "cluster": true`, nodes[0].address)
	r, send := read(t, start(t, options)), sender(t, options)
	linktest.Eventually(t, "a message", func() bool {
		send(numbered(0, 1))
		return len(r.sink.Wait(0)) > 0
	})
}
