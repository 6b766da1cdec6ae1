//go:build unix

package e2e

import (
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

// The unit's command runs on the packaged settings, moved below a folder of the test's.
func TestThePackagedServiceTakesEventsAndReloads(t *testing.T) {
	root, port := t.TempDir(), sparePort(t)
	moved := strings.NewReplacer("/etc/", root+"/etc/", "/var/", root+"/var/", "5044", port)
	for _, name := range []string{"logstash.yml", "pipelines.yml", "conf.d/main.conf"} {
		putFile(t, root+"/etc/sluice/"+name, moved.Replace(readFile(t, "../packaging/etc/"+name)))
	}
	args := regexp.MustCompile(`(?m)^ExecStart=/usr/bin/sluice (.*)`).FindStringSubmatch(readFile(t, "../packaging/sluice.service"))
	if args == nil {
		t.Fatal("the unit does not start /usr/bin/sluice")
	}
	service := startDaemon(t, append(strings.Fields(moved.Replace(args[1])), "--api.http.port", "0")...)
	service.ready()

	const event = `{"message":"hello"}`
	conn := service.dial(port)
	defer conn.Close()
	if _, err := conn.Write(append([]byte("2W\x00\x00\x00\x012J\x00\x00\x00\x01\x00\x00\x00"), append([]byte{byte(len(event))}, event...)...)); err != nil {
		t.Fatal(err)
	}
	service.until("the event", func() bool {
		files, _ := filepath.Glob(root + "/var/log/sluice/events-*.json")
		return len(files) == 1 && strings.Contains(readFile(t, files[0]), `"message":"hello"`)
	})

	putFile(t, root+"/etc/sluice/conf.d/more.conf", "filter { mutate { add_tag => more } }")
	service.signal(syscall.SIGHUP)
	service.logs(1, "reloaded")
	service.terminate()
}
