//go:build linux && services

package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// The image's files are run in a chroot, with the user, folder, environment and command that it states.
func TestTheImageRunsInPlaceOfLogstashs(t *testing.T) {
	layout, bundle := filepath.Join(t.TempDir(), "image"), filepath.Join(t.TempDir(), "bundle")
	unpack := []string{"umoci", "unpack", "--image", layout + ":latest", bundle}
	if os.Geteuid() != 0 {
		unpack = append(unpack, "--rootless")
	}
	for _, args := range [][]string{{"../scripts/image", layout}, unpack} {
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Env = append(os.Environ(), "GOFLAGS=-pgo=off -buildvcs=false")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%q: %v\n%s", args, err, out)
		}
	}
	var image struct {
		Process struct {
			Args, Env []string
			Cwd       string
		}
	}
	if err := json.Unmarshal([]byte(readFile(t, bundle+"/config.json")), &image); err != nil {
		t.Fatal(err)
	}
	root := bundle + "/rootfs"
	home := root + "/usr/share/logstash"
	run := func(args ...string) *daemon {
		cmd := exec.CommandContext(t.Context(), image.Process.Args[0], append(image.Process.Args[1:], args...)...)
		cmd.Dir = image.Process.Cwd
		cmd.Env = append([]string{"API_HTTP_HOST=127.0.0.1", "API_HTTP_PORT=0", "QUEUE_TYPE=persisted", "LS_JAVA_OPTS=-Xmx1g"}, image.Process.Env...)
		cmd.SysProcAttr = &syscall.SysProcAttr{Chroot: root, Credential: &syscall.Credential{Uid: 1000, Gid: 1000, NoSetGroups: os.Geteuid() != 0}}
		if os.Geteuid() != 0 {
			cmd.SysProcAttr.Cloneflags = syscall.CLONE_NEWUSER
			cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{ContainerID: 1000, HostID: os.Geteuid(), Size: 1}}
			cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{ContainerID: 1000, HostID: os.Getegid(), Size: 1}}
		}
		return startCommand(t, cmd)
	}
	if user := readFile(t, bundle+"/config.json"); os.Geteuid() == 0 && !strings.Contains(user, `"uid": 1000`) {
		t.Errorf("the image has another user than 1000:\n%s", user)
	}

	run("check").succeeds()
	port := sparePort(t)
	pipeline := home + "/pipeline/logstash.conf"
	rewritten := strings.Replace(readFile(t, pipeline), "5044", port+` host => "127.0.0.1"`, 1)
	if err := os.WriteFile(pipeline, []byte(rewritten), 0o644); err != nil {
		t.Fatal(err)
	}
	byDefault := run()
	byDefault.ready()
	const event = `{"message":"hello"}`
	conn := byDefault.dial(port)
	defer conn.Close()
	if _, err := conn.Write([]byte("2W\x00\x00\x00\x012J\x00\x00\x00\x01\x00\x00\x00" + string(rune(len(event))) + event)); err != nil {
		t.Fatal(err)
	}
	byDefault.logs(1, `"message" => "hello"`)
	byDefault.terminate()
	if queues, _ := filepath.Glob(home + "/data/queue/*"); len(queues) != 1 {
		t.Errorf("QUEUE_TYPE gave the queues %q in the data folder", queues)
	}

	const once = `input { generator { count => 1 message => "flags work" } }`
	for _, first := range [][]string{nil, {"logstash"}, {"bin/logstash"}, {"run", "--path.settings", "/etc/sluice"}} {
		d := run(append(first, "-e", once)...)
		d.succeeds()
		d.logs(1, "flags work")
	}
}
