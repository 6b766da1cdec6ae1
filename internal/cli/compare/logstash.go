package compare

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/sluice/sluice/internal/cli/screen"
	"github.com/sluice/sluice/internal/config"
	"github.com/sluice/sluice/internal/graph"
)

// WithLogstash compares with what the Logstash at the path makes of the samples. That is its
// program or its folder. Both sides run the config with its inputs and outputs swapped for files,
// in a temporary folder that is removed afterwards.
func (j Job) WithLogstash(ctx context.Context, program string) (*Report, error) {
	if info, err := os.Stat(program); err == nil && info.IsDir() {
		program = filepath.Join(program, "bin", "logstash")
	}
	program, err := exec.LookPath(program)
	if err != nil {
		return nil, fmt.Errorf("--logstash takes Logstash's folder or its bin/logstash: %w", err)
	}
	dir, err := os.MkdirTemp("", "sluice-compare-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	s, err := j.swapped(dir)
	if err != nil {
		return nil, err
	}
	if err := s.runLogstash(ctx, program); err != nil {
		return nil, err
	}
	c := newComparison(s.Job)
	c.byOutput, c.Notes, c.replaced = true, s.notes, s.skipped
	for _, output := range s.written {
		err := c.expect(s.files[output], output)
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // an output that gets no event makes no file
			return nil, fmt.Errorf("read what Logstash wrote: %w", err)
		}
	}
	if err := c.run(); err != nil {
		return nil, err
	}
	return c.finish()
}

// prepare writes the configs and settings, and returns Logstash's arguments and the variables
// that the configs use.
func (s *swap) prepare() (args, variables []string, err error) {
	noteVariable := graph.Variables(func(name string) (string, bool) {
		if value, set := s.Config.Host.Variables(name); set {
			variables = append(variables, name+"="+value)
		}
		return "", true
	})
	files := map[string][]byte{}
	var listed []map[string]any
	for i, p := range s.pipelines {
		written, err := config.Export(p.Graph, "conf", config.Options{SupportEscapes: p.Settings.Escapes, MaxNesting: p.Settings.Nesting})
		if err != nil {
			return nil, nil, fmt.Errorf("write the config for Logstash: %w", err)
		}
		_, _ = noteVariable.Expand(string(written)) // every variable counts as set
		name := fmt.Sprintf("pipeline-%d.conf", i+1)
		files[name] = written
		listed = append(listed, map[string]any{
			"pipeline.id": p.Settings.PipelineID, "path.config": s.path(name),
			"pipeline.ecs_compatibility": p.Settings.ECS, "config.support_escapes": p.Settings.Escapes,
		})
	}
	own := s.pipelines[0].Settings
	files["logstash.yml"] = fmt.Appendf(nil, "api.enabled: false\npipeline.workers: 1\npipeline.ecs_compatibility: %s\nconfig.support_escapes: %t\n", own.ECS, own.Escapes)
	args = []string{"--path.settings", s.dir, "--path.data", s.path("data"), "--path.logs", s.path("logs")}
	if len(s.pipelines) == 1 {
		args = append(args, "-f", s.path("pipeline-1.conf"))
	} else if files["pipelines.yml"], err = json.Marshal(listed); err != nil { // JSON is YAML
		return nil, nil, err
	}
	for name, data := range files {
		if err := os.WriteFile(s.path(name), data, 0o600); err != nil {
			return nil, nil, err
		}
	}
	return args, variables, nil
}

const (
	// stopTime is how long Logstash may take to end once the user has interrupted it.
	stopTime = 10 * time.Second
	// terminated is the exit status of a JVM that has ended on SIGTERM.
	terminated = 128 + int(syscall.SIGTERM)
	logLines   = 15
)

func (s *swap) runLogstash(ctx context.Context, program string) error {
	args, variables, err := s.prepare()
	if err != nil {
		return err
	}
	var log strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), variables...), &log, &log
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, stopTime
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("start Logstash: %w", err)
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	// A pipeline that listens to others never ends by itself. A signal has them all drain.
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	for signalled := false; ; {
		select {
		case <-ticker.C:
			if len(s.pipelines) > 1 && !signalled && s.allRead() {
				signalled = true
				_ = cmd.Cancel() // it may have ended meanwhile
			}
		case err := <-ended:
			switch {
			case ctx.Err() != nil:
				return errors.New("interrupted")
			case err != nil && (!signalled || cmd.ProcessState.ExitCode() != terminated):
				return fmt.Errorf("the run of Logstash failed: %w%s", err, lastLines(log.String()))
			case !s.allRead():
				return fmt.Errorf("the run of Logstash ended before it had read the samples%s", lastLines(log.String()))
			}
			return nil
		}
	}
}

func (s *swap) allRead() bool {
	info, err := os.Stat(s.path(doneFile))
	return err == nil && info.Size() > 0
}

func lastLines(log string) (text string) {
	lines := strings.FieldsFunc(log, func(r rune) bool { return r == '\n' || r == '\r' })
	for _, line := range lines[max(len(lines)-logLines, 0):] {
		text += "\n  " + screen.Safe(line)
	}
	return text
}
