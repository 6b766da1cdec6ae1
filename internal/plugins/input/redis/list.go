package redis

import (
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/redis/go-redis/v9"

	"github.com/sluice/sluice/internal/wire/redisconn"
	"github.com/sluice/sluice/plugin"
)

var (
	//go:embed step.lua
	stepSource string
	//go:embed putback.lua
	putBackSource string
	//go:embed abandoned.lua
	abandonedSource string
)

const (
	// claimBytes ends a batch early, so that batch_count large items are not in memory at once.
	claimBytes = 1 << 20
	// blockFor is how long one wait for an item lasts, and so how long a stop can take.
	blockFor = time.Second
	// pollEvery is the pace on a server that cannot wait without taking an item.
	pollEvery = 100 * time.Millisecond
)

// list is the keys of one list on the server. This is version 1 of their layout:
//
//	KEY                                   the items that wait
//	KEY:sluice:{KEY}:claim:OWNER:RANDOM   a claim: the items that one thread has in flight, oldest first
//	KEY:sluice:{KEY}:claims               the claims that hold items, scored by deadline in microseconds
//
// The braces put them all in one slot of a cluster. Only scripts move items, so each is always in the
// list or in a claim until it is released. It is safe for concurrent use.
type list struct {
	client *redisconn.Client
	log    *slog.Logger
	key    string
	claims string
	// owner starts the name of each claim of this input, and is the same after a restart.
	owner   string
	timeout time.Duration
	// longest is one more than an event may have, so that the codec sees that an item is too long.
	longest int

	stepScript, putBackScript, abandonedScript *redis.Script

	recovering sync.Mutex
	recovered  time.Time
}

func newList(o Options, client *redisconn.Client, env *plugin.Env) *list {
	if o.Cluster && !sharesSlot(o.Key) {
		env.Errorf(plugin.CodeInvalidOption, env.At("key"), "in a cluster, braces in key have to make a hash tag").Hintf("write logs or {logs}.web")
	}
	stem := o.Key + ":sluice:{" + o.Key + "}:"
	dataDir, _ := filepath.Abs(env.DataDir) // two inputs with one name cause only duplicates
	identity := xxhash.Sum64String(strings.Join([]string{dataDir, env.PipelineID, env.ID}, "\x00"))
	return &list{
		client: client, log: env.Log, key: o.Key, claims: stem + "claims", owner: fmt.Sprintf("%sclaim:%s-%x:", stem, env.NodeName, identity),
		timeout: o.ClaimTimeout, longest: env.Limits.EventBytes + 1,
		stepScript: script(stepSource, client.Names), putBackScript: script(putBackSource, client.Names), abandonedScript: script(abandonedSource, client.Names),
	}
}

// sharesSlot reports whether a cluster puts key and its claims in one slot.
func sharesSlot(key string) bool {
	_, rest, _ := strings.Cut(key, "{")
	return strings.Index(rest, "}") > 0 || key != "" && !strings.ContainsAny(key, "{}")
}

// script returns the script of source, with the server's own names for the commands that it calls.
func script(source string, names redisconn.Names) *redis.Script {
	var pairs []string
	for usual, own := range names {
		escaped := ""
		for _, b := range []byte(own) {
			escaped += fmt.Sprintf(`\%03d`, b)
		}
		pairs = append(pairs, "redis.call('"+usual+"'", "redis.call('"+escaped+"'")
	}
	return redis.NewScript(strings.NewReplacer(pairs...).Replace(source))
}

func (l *list) newClaimName() string { return l.owner + rand.Text()[:12] }

// run runs a script. A stop does not interrupt it, so that its outcome is known.
func (l *list) run(s *redis.Script, keys []string, args ...any) (reply *redis.Cmd, err error) {
	ctx := context.Background()
	err = l.client.Do(ctx, func(c redis.UniversalClient) error {
		reply = s.Run(ctx, c, keys, args...)
		return reply.Err()
	})
	if isDenial(err) {
		err = fmt.Errorf("%w; the user needs the keys %s and %s*, and the commands that the redis input's page lists", err, l.key, strings.TrimSuffix(l.claims, "claims"))
	}
	return reply, err
}

// isDenial recognises a missing right, which Redis words in another way inside a script.
func isDenial(err error) bool {
	return err != nil && (strings.Contains(err.Error(), "NOPERM") || strings.Contains(err.Error(), "user executing the script") || strings.Contains(err.Error(), "ACL failure"))
}

// step releases the oldest items of a claim, renews it, and claims up to count more. The receipt
// is that of the claim's last step, or empty at first.
func (l *list) step(claim, receipt string, release int64, count int) (next string, items []string, err error) {
	reply, err := l.run(l.stepScript, []string{l.key, l.claims, claim}, receipt, release, count, claimBytes, l.longest, l.timeout.Microseconds())
	if err != nil {
		return "", nil, err
	}
	words, err := reply.StringSlice()
	if err != nil || len(words) == 0 {
		return "", nil, fmt.Errorf("the unexpected reply %.40v", reply.Val())
	}
	return words[0], words[1:], nil
}

// putBack returns the items of a claim to the list. With a receipt, it leaves a claim alone that has
// been renewed since.
func (l *list) putBack(claim, receipt string) error {
	reply, err := l.run(l.putBackScript, []string{l.key, l.claims, claim}, receipt)
	if err != nil {
		return err
	}
	if moved, _ := reply.Int(); moved > 0 {
		l.log.Info("items that were not acknowledged are back on the list", "items", moved, "claim", claim)
	}
	return nil
}

// recoverAbandoned puts back the claims that are overdue, if it has not just done so. Until it has
// worked once, no thread has claimed anything, so the input's own claims are an earlier run's and
// go back too.
func (l *list) recoverAbandoned() error {
	l.recovering.Lock()
	defer l.recovering.Unlock()
	if time.Since(l.recovered) < l.timeout/4 {
		return nil
	}
	owner := ""
	if l.recovered.IsZero() {
		owner = l.owner
	}
	reply, err := l.run(l.abandonedScript, []string{l.claims}, owner)
	if err != nil {
		return err
	}
	words, err := reply.StringSlice()
	if err != nil {
		return err
	}
	for i := len(words) - 2; i >= 0; i -= 2 { // the oldest goes back last, and so is read first
		if err := l.putBack(words[i], words[i+1]); err != nil {
			return err
		}
	}
	l.recovered = time.Now()
	return nil
}

// wait returns when the list has an item, or after a while. Moving the head to the head changes nothing.
func (l *list) wait() error {
	ctx := context.Background() // an interruption would close the other threads' connections
	return l.client.Do(ctx, func(c redis.UniversalClient) error {
		err := c.BLMove(ctx, l.key, l.key, "left", "left", blockFor).Err()
		if errors.Is(err, redis.Nil) {
			return nil
		}
		if _, refused := errors.AsType[redis.Error](err); refused { // before Redis 6.2, or without the right
			time.Sleep(pollEvery)
			return nil
		}
		return err
	})
}
