package file

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/event"
)

// Each rotation happens unseen, as under back-pressure: with the file open, with it closed, and
// with Sluice down. The log has "old" read, and "rest" unread.
func TestRotation(t *testing.T) {
	banner := strings.Repeat("#", 2*markBytes) + "\n"
	for name, c := range map[string]struct {
		rotate func(*rig)
		want   string
	}{
		"rename":                 {func(r *rig) { r.rename("app.log", "app.log.1"); r.set("app.log", "new\n") }, "rest|new"},
		"rename to another name": {func(r *rig) { r.rename("app.log", "kept"); r.set("app.log", "new\n") }, "rest|new"},
		"rename twice": {func(r *rig) {
			r.rename("app.log", "app.log.2")
			r.set("app.log.1", "between\n")
			r.set("app.log", "new\n")
		}, "rest|between|new"},
		"copytruncate": {func(r *rig) { r.set("app.log.1", r.content("app.log")); r.set("app.log", "new\n") }, "rest|new"},
		"copytruncate, regrown with the same first lines": {func(r *rig) {
			r.set("app.log-20240131", r.content("app.log"))
			r.set("app.log", banner+"new\nmore\nand more\n")
		}, "rest|" + banner[:len(banner)-1] + "|new|more|and more"},
		"copytruncate twice": {func(r *rig) {
			r.set("app.log.2", r.content("app.log"))
			r.set("app.log.1", "between\n")
			r.set("app.log", "new\n")
		}, "rest|between|new"},
		"truncate, or the inode reused": {func(r *rig) { r.set("app.log", banner+"new\nmore\n") }, banner[:len(banner)-1] + "|new|more"},
		"dated, as log4j names them": {func(r *rig) {
			r.rename("app.log", "app-2024-01-30.log")
			r.set("app-2024-01-31.log", "between\n")
			r.set("app-2.log", "another log\n")
			r.set("app-errors.log", "another log\n")
			r.set("app.log", "new\n")
		}, "rest|between|new"},
		"numbered before the extension": {func(r *rig) {
			r.rename("app.log", "app.2.log")
			r.set("app.1.log", "between\n")
			r.set("app.log", "new\n")
		}, "rest|between|new"},
		"dated and zipped, as logback does": {func(r *rig) {
			r.set("app.2024-01-30.0.log.zip", archived(r.content("app.log")))
			r.set("app.2024-01-30.1.log.zip", archived("between\n"))
			r.set("app.log", "new\n")
		}, "rest|between|new"},
		"olddir": {func(r *rig) {
			r.rename("app.log", "old/app.log.2")
			r.set("old/app.log.1", "between\n")
			r.set("other/app.log", "another log\n")
			r.set("other/app.log.1", "another log\n")
			r.set("app.log", "new\n")
		}, "rest|between|new"},
		"olddir beside the folder, with copytruncate and zstd": {func(r *rig) {
			r.set("../archive/app/app.log.2.zst", squeezed(r.content("app.log")))
			r.set("../archive/app/app.log.1", "between\n")
			r.set("../unrelated/app.log.1", "another log\n")
			r.set("app.log", "new\n")
		}, "rest|between|new"},
		"a folder for each month": {func(r *rig) {
			r.set("2024-01/app-01-31-2024-1.log.gz", zipped(r.content("app.log")))
			r.set("2024-02/app-02-01-2024-1.log.gz", zipped("between\n"))
			r.set("app.log", "new\n")
		}, "rest|between|new"},
		"compress twice": {func(r *rig) {
			r.set("app.log.2.gz", zipped(r.content("app.log")))
			r.set("app.log.1.gz", zipped("between\n"))
			r.set("next", "new\n")
			r.rename("next", "app.log")
		}, "rest|between|new"},
	} {
		for _, glob := range []string{"app.log", "app.log*"} {
			for _, state := range []string{"open", "closed", "down"} {
				t.Run(name+"/"+glob+"/"+state, func(t *testing.T) {
					t.Parallel()
					r := newRig(t, glob, `,"discover_interval":1`)
					r.set("app.log.9", "history\n")
					r.date("app.log.9", -time.Hour)
					r.set("app.log", banner)
					r.start()
					r.add("app.log", "old\n")
					r.want("old")
					r.add("app.log", "rest\n")
					r.date("app.log", 0)
					switch state {
					case "down":
						r.stop()
					case "closed":
						r.in.watcher.close(r.in.watcher.byName[r.path("app.log")])
					}
					if c.rotate(r); state == "down" {
						r.start()
					}
					r.want(c.want)
					if !strings.HasPrefix(name, "truncate") {
						r.wantVanished(0)
					}
					r.stop()
					r.start()
					r.want("")
				})
			}
		}
	}
}

func TestCopyIsNotReadBeforeTheTruncation(t *testing.T) {
	r := newRig(t, "app.log*", beginning+`,"discover_interval":1`)
	old := strings.Repeat("old", markBytes)
	r.set("app.log", old+"\n")
	r.start()
	r.want(old)
	r.set("app.log.1", old+"\n")
	r.add("app.log", "between\n")
	r.want("between")
	r.set("app.log", "new\n")
	r.want("new")
}

// log4j and logback compress a rotation some time later, and date it then.
func TestLateCompressionIsNotTakenForAMissedRotation(t *testing.T) {
	r := newRig(t, "app.log", beginning)
	r.set("app.log", "one\n")
	r.start()
	r.want("one")
	r.rename("app.log", "app-2024-01-30.log")
	r.set("app.log", "two\n")
	r.want("two")
	r.skew = time.Minute
	r.set("app-2024-01-30.log.gz", zipped("one\n"))
	r.must(os.Remove(r.path("app-2024-01-30.log")))
	r.want("")
	r.restart()
	r.rename("app.log", "app-2024-01-31.log")
	r.set("app.log", "three\n")
	r.want("three")
}

func TestCopytruncateOfAFileThatWasSeenEmpty(t *testing.T) {
	r := newRig(t, "app.log", "")
	r.set("app.log", "")
	r.start()
	r.want("")
	r.set("app.log.1", "unseen\n")
	r.set("app.log", "new\n")
	r.want("unseen|new")
}

func TestFilesWithTheSameContentAreToldApart(t *testing.T) {
	r := newRig(t, "*", beginning+`,"discover_interval":1`)
	r.set("a", "same\n")
	r.set("b", "same\n")
	r.start()
	r.want("same|same")
	r.set("c", "same\n")
	r.rename("c", "a")
	r.want("same")
}

func TestLastLineWaitsUntilTheFileIsFinished(t *testing.T) {
	for name, leave := range map[string]func(*rig){
		"renamed": func(r *rig) { r.rename("a", "a.1") },
		"deleted": func(r *rig) { r.must(os.Remove(r.path("a"))) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "a", beginning)
			writer, err := os.Create(r.path("a"))
			r.must(err)
			defer writer.Close()
			_, _ = writer.WriteString("la")
			r.start()
			r.skew = time.Minute
			r.want("")
			r.skew = 0
			leave(r)
			r.want("")
			_, _ = writer.WriteString("te\nlast")
			r.want("late")
			r.skew = time.Minute
			r.want("last")
			r.skew = 2 * time.Hour
			if r.want(""); len(r.in.watcher.files)+r.in.watcher.open.Len() > 0 {
				t.Error("the file is still followed")
			}
		})
	}
}

func TestSymbolicLinkToARotatedFile(t *testing.T) {
	r := newRig(t, "link", beginning)
	r.must(os.Mkdir(r.path("pod"), 0o755))
	r.set("pod/0.log", "a\n")
	r.must(os.Symlink("pod/0.log", r.path("link")))
	r.start()
	r.want("a")
	r.stop()
	r.add("pod/0.log", "b\n")
	r.rename("pod/0.log", "pod/0.log.20240131-120000")
	r.set("pod/0.log", "c\n")
	r.start()
	events := r.look()
	if path, _ := events[0].Text(event.PathOf("path")); texts(events) != "b|c" || path != r.path("link") {
		t.Errorf("got %q from %s", texts(events), path)
	}
}
