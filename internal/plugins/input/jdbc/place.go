package jdbc

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/plugin"
)

type pathUsersKey struct{}

// placeInDataDir gives the checkpoint a file below path.data that is named for the rows which the
// input reads, so that it outlasts an edit of the schedule, the tags or the password.
func (c *checkpoint) placeInDataDir(o *Options, env *plugin.Env) {
	database, _, _ := strings.Cut(string(o.URL), "?")
	c.byID = pathFor(o, env, env.ID, database, o.Statement)

	owner := env.ID
	if load.SiteOf(env).Vertex.Generated { // such an id changes with every option
		owner = strings.Join([]string{o.User, strconv.FormatBool(o.UseColumnValue), o.TrackingColumn}, "\x00")
	}
	c.path = pathFor(o, env, owner, o.Database(), strings.Join(strings.Fields(o.Statement), " "))

	users := plugin.Share(env, pathUsersKey{}, func() map[string]int { return map[string]int{} })
	users[c.path]++
	env.Later(func(*plugin.Problems) {
		if users[c.path] > 1 { // only their generated ids tell such inputs apart
			c.path = c.byID
		}
	})
}

func pathFor(o *Options, env *plugin.Env, identity ...string) string {
	for _, entry := range o.Parameters {
		identity = append(identity, entry.Key, entry.Value.Text())
	}
	for _, v := range o.BindValues {
		identity = append(identity, v.Text())
	}
	sum := sha256.Sum256([]byte(strings.Join(identity, "\x00")))
	return filepath.Join(env.DataDir, "jdbc_input", store.Name(env.PipelineID), hex.EncodeToString(sum[:8]), "last_run")
}

// takeOver moves a value that was stored under the input's id to the checkpoint's own path.
func (c *checkpoint) takeOver() error {
	if c.byID == c.path {
		return nil
	}
	err := os.Rename(c.byID, c.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return errors.Join(err, store.OS{}.SyncDir(filepath.Dir(c.path)), store.OS{}.SyncDir(filepath.Dir(c.byID)))
}
