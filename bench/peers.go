//go:build unix

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// program is one way to do a workload. Its start function may adapt the job to it.
type program struct {
	name  string
	start func(workload string, j *job) (*exec.Cmd, error)
	// peer is set if -peer-lines shortens its input.
	peer bool
}

// installed returns the program, or none if the user gave no path for it.
func installed(path string, p program) []program {
	if path == "" {
		return nil
	}
	return []program{p}
}

// sluices returns Sluice, and the older Sluice if there is one.
func (b *bench) sluices() []program {
	of := func(binary, name string) []program {
		start := func(_ string, j *job) (*exec.Cmd, error) { return b.commandOf(binary, j.config, j.flags...), nil }
		return installed(binary, program{name: name, start: start})
	}
	return append(of(b.sluice, "Sluice"), of(b.baseline, "Baseline")...)
}

// contender returns the program on a job.
func (b *bench) contender(p program, workload string, j job) contender {
	return contender{p.name, func() (sample, error) {
		adapted := j
		cmd, err := p.start(workload, &adapted)
		if err != nil {
			return sample{}, err
		}
		return b.runJob(cmd, adapted)
	}}
}

// besideBaseline returns Sluice on a job, and the older Sluice if there is one.
func (b *bench) besideBaseline(j job) []contender {
	var contenders []contender
	for _, p := range b.sluices() {
		contenders = append(contenders, b.contender(p, "", j))
	}
	return contenders
}

// peerConfig fills in the paths of an embedded config, and returns where it put the result.
func (b *bench) peerConfig(name string, j *job) (string, error) {
	j.follows = true
	source := b.path("pipelines/" + name)
	template, err := os.ReadFile(source)
	if err != nil {
		return "", err
	}
	paths := strings.NewReplacer("@IN@", j.input, "@OUT@", b.path("out.json"), "@RUN@", b.path("data"), "@DIR@", filepath.Dir(source))
	config := b.path("peer" + filepath.Ext(name))
	return config, os.WriteFile(config, []byte(paths.Replace(string(template))), 0o644)
}

// startCopy is the floor: it reads the input and writes it out, and does nothing else.
func (b *bench) startCopy(_ string, j *job) (*exec.Cmd, error) {
	j.want, j.proof = j.events, ""
	return exec.Command("dd", "bs=262144", "of="+b.path("out.json")), nil
}

// startLogstash runs the same config on Logstash. Its start-up and warm-up count, so give it many lines.
func (b *bench) startLogstash(_ string, j *job) (*exec.Cmd, error) {
	ours := b.command(j.config)
	cmd := exec.Command(b.logstash, append(ours.Args[2:], "--api.enabled=false", "--path.logs", b.path("logs"))...)
	cmd.Env = ours.Env
	return cmd, nil
}

func (b *bench) startFluentBit(workload string, j *job) (*exec.Cmd, error) {
	j.follows = true
	cmd := exec.Command(b.fluentBit, "-q", "-c", b.path("pipelines/fluent-bit/"+workload+".conf"))
	cmd.Env = append(os.Environ(), "IN="+j.input, "DIR="+b.dir)
	return cmd, nil
}

func (b *bench) startRsyslog(workload string, j *job) (*exec.Cmd, error) {
	binary, err := exec.LookPath("rsyslogd")
	if err != nil {
		binary, err = exec.LookPath("/usr/sbin/rsyslogd")
	}
	jemalloc, _ := filepath.Glob("/usr/lib/*/libjemalloc.so.2") // the pattern is valid
	if err != nil || jemalloc == nil {
		return nil, errors.New("install rsyslog and libjemalloc2, or pass -rsyslog=false")
	}
	config, err := b.peerConfig("rsyslog/"+workload+".conf", j)
	cmd := exec.Command(binary, "-n", "-f", config, "-i", b.path("data/pid"))
	cmd.Env = append(os.Environ(), "LD_PRELOAD="+jemalloc[0])
	return cmd, err
}

func (b *bench) startFileD(workload string, j *job) (*exec.Cmd, error) {
	common, err := b.peerConfig("file.d/common.yml", j)
	// With --http off it hangs when it is told to stop.
	cmd := exec.Command(b.fileD, "--http", "127.0.0.1:0", "--config", common, "--config", b.path("pipelines/file.d/"+workload+".yml"))
	// Its own GOGC is 30, which its docs advise raising to save CPU.
	cmd.Env = append(os.Environ(), "GOGC=200", "LOG_LEVEL=error")
	// It puts the time before the name of its output file, unless it finds such a file.
	link := b.path(fmt.Sprint("file.d/", time.Now().Unix(), "_out.json"))
	folder := filepath.Dir(link)
	return cmd, errors.Join(err, os.RemoveAll(folder), os.Mkdir(folder, 0o755), os.Symlink(b.path("out.json"), link))
}

func (b *bench) startVector(workload string, j *job) (*exec.Cmd, error) {
	if workload == "parse" {
		j.proof = `"method"` // its parser has its own names
	}
	config, err := b.peerConfig("vector/"+workload+".yaml", j)
	return exec.Command(b.vector, "--quiet", "--threads", "2", "--config", config), err
}

func (b *bench) startCollector(workload string, j *job) (*exec.Cmd, error) {
	j.mark = `"observedTimeUnixNano"` // it writes a batch to a line
	common, err := b.peerConfig("otelcol/common.yaml", j)
	cmd := exec.Command(b.otelcol, "--config", common, "--config", b.path("pipelines/otelcol/"+workload+".yaml"))
	cmd.Env = append(os.Environ(), "GOGC=200")
	return cmd, err
}
