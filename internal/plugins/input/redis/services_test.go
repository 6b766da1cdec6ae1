//go:build services

package redis

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/linktest"
	jsoncodec "github.com/sluice/sluice/internal/plugins/codec/json"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

const server = "127.0.0.1:16379"

var background = context.Background()

func connect(t *testing.T, address string) *redis.Client {
	c := redis.NewClient(&redis.Options{Addr: address, MaxRetries: -1, DialerRetries: 1, PoolSize: 1000})
	t.Cleanup(func() { c.Close() })
	linktest.Eventually(t, "Redis; see scripts/services", func() bool { return c.Ping(background).Err() == nil })
	return c
}

func numbered(from, to int) (items []string) {
	for n := from; n < to; n++ {
		items = append(items, fmt.Sprintf(`{"n":%d}`, n))
	}
	return items
}

func fill(t *testing.T, c redis.Cmdable, key string, items []string) {
	if err := c.RPush(background, key, items).Err(); err != nil {
		t.Fatal(err)
	}
}

func listAt(address, key string) string {
	return fmt.Sprintf(`"host": %q, "key": %q, "data_type": "list"`, address, key)
}

// reading is an input that runs, and whose events the test acknowledges.
type reading struct {
	*plugintest.Instance
	t     *testing.T
	sink  *plugintest.Sink
	taken int
	stop  func()
}

func read(t *testing.T, in *plugintest.Instance) *reading {
	r := &reading{Instance: in, t: t, sink: plugintest.NewSink(in)}
	ctx, cancel := context.WithCancel(background)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		if err := in.Plugin.(plugin.Input).Run(ctx, r.sink); err != nil {
			t.Error(err)
		}
	}()
	r.stop = func() {
		cancel()
		linktest.Eventually(t, "the input to stop", func() bool {
			plugintest.Ack(r.rest(), errors.New("given up"))
			select {
			case <-ended:
				return true
			default:
				return false
			}
		})
	}
	t.Cleanup(r.stop)
	return r
}

func (r *reading) rest() []*event.Event {
	events := r.sink.Wait(0)[r.taken:]
	r.taken += len(events)
	return events
}

func texts(events []*event.Event) (items []string) {
	for _, e := range events {
		n, _ := e.Get(event.MustPath("n"))
		items = append(items, `{"n":`+n.Text()+"}")
	}
	return items
}

// want checks the next events, and returns them unacknowledged.
func (r *reading) want(items []string) []*event.Event {
	r.t.Helper()
	events := linktest.Await(r.t, r.sink, r.taken+len(items))[r.taken:][:len(items)]
	r.taken += len(items)
	if got := texts(events); !slices.Equal(got, items) {
		plugintest.Ack(events, nil)
		r.t.Fatalf("got %v, want %v", got, items)
	}
	return events
}

func (r *reading) accept(items []string) {
	r.t.Helper()
	plugintest.Ack(r.want(items), nil)
}

func wantNoKeys(t *testing.T, c *redis.Client, key string) {
	t.Helper()
	linktest.Eventually(t, "the release of "+key, func() bool {
		keys, err := c.Keys(background, key+"*").Result()
		return err == nil && len(keys) == 0
	})
}

// crash leaves a claim of n items, as an input that died would.
func crash(t *testing.T, in *plugintest.Instance, n int) {
	l := in.Plugin.(*input).list
	defer l.client.Close()
	if _, items, err := l.step(l.newClaimName(), "", 0, n); err != nil || len(items) != n {
		t.Fatal(len(items), err)
	}
}

func TestAClaimOutlastsAnOutage(t *testing.T) {
	c, key, proxy := connect(t, server), linktest.Fresh(), linktest.Proxy(t, server)
	fill(t, c, key, numbered(0, 300))
	r := read(t, start(t, listAt(proxy.Address, key)))
	held := r.want(numbered(0, 300))
	linktest.Eventually(t, "the wait", func() bool { return strings.Contains(c.ClientList(background).Val(), "flags=b") })
	mend := proxy.Break()
	linktest.WantTrouble(t, r.Instance, "refused")
	plugintest.Ack(held, nil)
	fill(t, c, key, numbered(300, 600))
	mend()
	r.accept(numbered(300, 600))
	linktest.WantTrouble(t, r.Instance, "")
	wantNoKeys(t, c, key)
}

func TestAStartPutsItsOwnClaimsBack(t *testing.T) {
	c, key, l := connect(t, server), linktest.Fresh(), plugintest.NewLoader(t, Spec(), jsoncodec.Spec())
	options := "{" + listAt(server, key) + `, "claim_timeout": 3600}`
	fill(t, c, key, numbered(0, 3000))
	crash(t, plugintest.Start(t, l, options), 2500)
	crash(t, plugintest.Start(t, l, options), 100)
	read(t, plugintest.Start(t, l, options)).accept(numbered(0, 3000))
	wantNoKeys(t, c, key)
}

func TestOnlyOverdueClaimsOfOthersAreRecovered(t *testing.T) {
	c, key := connect(t, server), linktest.Fresh()
	fill(t, c, key, numbered(0, 10))
	blocked := read(t, start(t, listAt(server, key)+`, "claim_timeout": 2`))
	held := blocked.want(numbered(0, 10))
	// The claim that dies is made later, so the blocked one has had to be renewed by the time it is due.
	dead := start(t, listAt(server, key+"aside")+`, "claim_timeout": 3`)
	dead.Plugin.(*input).list.claims = blocked.Plugin.(*input).list.claims
	fill(t, c, key+"aside", numbered(10, 20))
	crash(t, dead, 10)
	blocked.accept(numbered(10, 20))
	plugintest.Ack(held, nil)
	wantNoKeys(t, c, key)
}

func TestWhatIsGivenUpGoesBackInOrder(t *testing.T) {
	c, key := connect(t, server), linktest.Fresh()
	fill(t, c, key, numbered(0, 30))
	r := read(t, start(t, listAt(server, key)+`, "batch_count": 10`))
	events := r.want(numbered(0, 30))
	plugintest.Ack(events[20:], nil)
	plugintest.Ack(events[:10], nil)
	plugintest.Ack(events[10:20], errors.New("given up"))
	r.accept(numbered(10, 20))
	linktest.Await(t, r.sink, 50)
	r.stop()
	if left, keys := c.LRange(background, key, 0, -1).Val(), c.Keys(background, key+"*").Val(); !slices.Equal(left, numbered(20, 30)) || len(keys) != 1 {
		t.Errorf("after the stop: %v in %v", left, keys)
	}
	c.Del(background, key)
}

func TestAStepWhoseReplyWasLostIsNotRepeated(t *testing.T) {
	c, key := connect(t, server), linktest.Fresh()
	fill(t, c, key, numbered(0, 10))
	r := read(t, start(t, listAt(server, key)))
	held := r.want(numbered(0, 10))
	claims := r.Plugin.(*input).list.claims
	c.ZIncrBy(background, claims, 1000, c.ZRange(background, claims, 0, 0).Val()[0])
	r.accept(numbered(0, 10))
	plugintest.Ack(held, nil)
	wantNoKeys(t, c, key)
}

func TestSeveralConsumersShareAList(t *testing.T) {
	c, key := connect(t, server), linktest.Fresh()
	options := listAt(server, key) + `, "threads": 3, "batch_count": 7`
	consumers := []*reading{read(t, start(t, options)), read(t, start(t, options))}
	want := numbered(0, 5000)
	fill(t, c, key, want)
	var got []string
	linktest.Eventually(t, "every item", func() bool {
		for _, r := range consumers {
			events := r.rest()
			got = append(got, texts(events)...)
			plugintest.Ack(events, nil)
		}
		return len(got) >= len(want)
	})
	wantNoKeys(t, c, key)
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Errorf("got %d items, with some twice", len(got))
	}
}

func TestClaimsOfVersion1(t *testing.T) {
	c, key := connect(t, server), linktest.Fresh()
	stem := key + ":sluice:{" + key + "}:"
	fill(t, c, stem+"claim:gone-1:A", numbered(0, 5))
	c.ZAdd(background, stem+"claims", redis.Z{Member: stem + "claim:gone-1:A", Score: 1700000000000000})
	fill(t, c, key, numbered(5, 10))
	read(t, start(t, listAt(server, key))).accept(numbered(0, 10))
	wantNoKeys(t, c, key)
}

func documentedRights() string {
	_, rights, _ := strings.Cut(doc, "```text\n")
	rights, _, _ = strings.Cut(rights, "\n")
	return rights
}

func TestRights(t *testing.T) {
	c, key := connect(t, server), linktest.Fresh()
	grant := func(rights string) {
		words := []any{"acl", "setuser", key}
		for right := range strings.FieldsSeq(strings.ReplaceAll(rights, "logs", key)) {
			words = append(words, right)
		}
		if err := c.Do(background, words...).Err(); err != nil {
			t.Fatal(err)
		}
	}
	defer c.Do(background, "acl", "deluser", key)
	fill(t, c, key, numbered(0, 10))
	grant("on >secret ~logs +script +evalsha +lrange +ltrim +blpop")
	r := read(t, start(t, listAt(server, key)+fmt.Sprintf(`, "username": %q, "password": "secret"`, key)))
	linktest.WantTrouble(t, r.Instance, "needs the keys")
	grant("-@all " + documentedRights() + " -blmove")
	r.accept(numbered(0, 10))
	wantNoKeys(t, c, key)
	fill(t, c, key, numbered(10, 20))
	plugintest.Ack(r.want(numbered(10, 20)), errors.New("given up"))
	r.accept(numbered(10, 20))
	wantNoKeys(t, c, key)
}

func TestKeyOfAnotherType(t *testing.T) {
	c, key := connect(t, server), linktest.Fresh()
	c.Set(background, key, "x", 0)
	defer c.Del(background, key)
	linktest.WantTrouble(t, read(t, start(t, listAt(server, key))).Instance, "WRONGTYPE")
}

func TestChannels(t *testing.T) {
	for kind, suffix := range map[string]string{"channel": ".a", "pattern_channel": ".*"} {
		c, key := connect(t, server), linktest.Fresh()
		sink, stop := plugintest.RunUntilStopped(t, start(t, fmt.Sprintf(`"host": %q, "key": %q, "data_type": %q`, server, key+suffix, kind)))
		linktest.Eventually(t, "the subscription", func() bool { return c.Publish(background, key+".a", `{"n": 1}`).Val() == 1 })
		linktest.Await(t, sink, 1)
		c.Publish(background, key+".a", `{"n": 2}`) // which a stop still reads
		metadata := `"@metadata": {"redis_channel": "` + key + `.a"}}`
		plugintest.WantEvents(t, stop(), `{"n": 1, `+metadata, `{"n": 2, `+metadata)
	}
}

func TestLargeItemsAreClaimedAFewAtATime(t *testing.T) {
	c, key := connect(t, server), linktest.Fresh()
	fill(t, c, key, slices.Repeat([]string{strings.Repeat("x", claimBytes/2+1)}, 5))
	l := start(t, listAt(server, key)).Plugin.(*input).list
	defer l.client.Close()
	l.longest = 100
	name := l.newClaimName()
	defer c.Del(background, key, name, l.claims)
	_, items, err := l.step(name, "", 0, 125)
	if left := c.LLen(background, key).Val(); err != nil || len(items) != 2 || len(items[0]) != 100 || left != 3 {
		t.Errorf("claimed %d and left %d: %v", len(items), left, err)
	}
}
