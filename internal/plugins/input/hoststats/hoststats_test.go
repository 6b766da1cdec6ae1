package hoststats

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/plugin/plugintest"
)

func readText(t *testing.T, in *input, file, text string) (reading, error) {
	in.Proc = t.TempDir()
	path := filepath.Join(in.Proc, file)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return in.read()
}

func TestTwoReadingsMakeARecord(t *testing.T) {
	for _, c := range []struct{ measure, device, file, before, after, want string }{
		{
			"cpu", "", "stat", "cpu  10 0 10 5\ncpu0 10 0 10 5\ncpu1 0 0 0 0\nintr 7 7", "cpu  100 10 50 9\ncpu0 100 10 50 9\ncpu1 0 0 0 200\nintr 9 9",
			`{"cpu_p":35.0,"user_p":25.0,"system_p":10.0,"cpu0.p_cpu":70.0,"cpu0.p_user":50.0,"cpu0.p_system":20.0,"cpu1.p_cpu":0.0,"cpu1.p_user":0.0,"cpu1.p_system":0.0}`,
		},
		{
			"mem", "", "meminfo", "MemTotal: 9 kB", "MemTotal:  900 kB\nMemFree: 100 kB\nSwapTotal: 8 kB\nSwapFree: 8 kB\n",
			`{"Mem.total":900,"Mem.used":800,"Mem.free":100,"Swap.total":8,"Swap.used":0,"Swap.free":8}`,
		},
		{"disk", "sda", "diskstats", "8 0 sda 0 0 1 0 0 0 1\n8 9 sdb 0 0 1 0 0 0 1", "8 0 sda 0 0 3 0 0 0 2\n8 9 sdb 0 0 9 0 0 0 9", `{"read_size":1024,"write_size":512}`},
		{
			"netif", "e0", "net/dev", "e0:100 1 0 0 0 0 0 0 500 5 0", "e01: 9 9 9\n  e0:160 3 1 7 7 7 7 7 20 1 0",
			`{"e0.rx.bytes":60,"e0.rx.packets":2,"e0.rx.errors":1,"e0.tx.bytes":0,"e0.tx.packets":0,"e0.tx.errors":0}`,
		},
	} {
		in := &input{Options: Options{Measure: c.measure, Device: c.device}}
		last, _ := readText(t, in, c.file, c.before)
		now, err := readText(t, in, c.file, c.after)
		now.at = last.at.Add(2 * time.Second)
		if got := string(in.fields(now, last).Value().AppendJSON(nil)); err != nil || got != c.want {
			t.Errorf("%s gives %s, %v; want %s", c.measure, got, err, c.want)
		}
	}
}

func TestAMissingDeviceIsNamed(t *testing.T) {
	_, err := readText(t, &input{Options: Options{Measure: "netif", Device: "eth9"}}, "net/dev", "lo: 1 2 3")
	if err == nil || !strings.Contains(err.Error(), `"eth9"`) {
		t.Error(err)
	}
}

func TestRecordsKeepComing(t *testing.T) {
	proc := t.TempDir()
	if err := os.WriteFile(filepath.Join(proc, "meminfo"), []byte("MemTotal: 9 kB"), 0o600); err != nil {
		t.Fatal(err)
	}
	in := plugintest.Start(t, plugintest.NewLoader(t, Spec()), `{"measure":"mem","interval":0.001,"proc":"`+filepath.ToSlash(proc)+`"}`)
	sink, stop := plugintest.RunUntilStopped(t, in)
	if got := plugintest.JSON(sink.Wait(2)[1]); !strings.Contains(got, `"Mem.used":9`) {
		t.Error(got)
	}
	stop()
}
