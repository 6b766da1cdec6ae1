package ui

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/config"
	"github.com/sluice/sluice/internal/config/settings"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/trial"
	"github.com/sluice/sluice/plugin"
)

// A draft is built and tried in a child process. Anyone at the editor can write a pattern or a
// query whose cost no filter foresees, and only a process can be ended in the middle of that.

// DraftFlag makes `sluice trace` the child process, which calls ServeDraft.
const DraftFlag = "editor-draft"

const (
	draftBytes = 64 << 20
	draftTime  = 30 * time.Second
	// overLimit is the exit status of a child that took more than those.
	overLimit = 9
)

// draftJob is what the child process is given.
type draftJob struct {
	Draft   draft
	Options config.Options
	ECS     string
	Limits  plugin.Limits
	// Settings are further ones that bear on a check.
	Settings []graph.Entry
}

// draftAnswer is what it gives back.
type draftAnswer struct {
	Page  json.RawMessage
	Error string
}

// try sends lines through a draft in a sandbox. Without lines, it checks the draft.
func (u *UI) try(q request, d draft) (any, error) {
	s, options := u.reading(q)
	job, err := json.Marshal(draftJob{d, options, s.ECS, s.Limits(), checkedSettings(&s)})
	if err != nil {
		return nil, err
	}
	release, err := u.reserve(q, "editor", draftBytes)
	if err != nil {
		return nil, err
	}
	defer release()
	text, err := runDraft(q.Context(), job)
	if err != nil {
		return nil, err
	}
	var answer draftAnswer
	if err := json.Unmarshal(text, &answer); err != nil {
		return nil, refuse(http.StatusInternalServerError, "read the result of the trial: %w", err)
	}
	if answer.Error != "" {
		return nil, errors.New(answer.Error)
	}
	return answer.Page, nil
}

func runDraft(ctx context.Context, job []byte) ([]byte, error) {
	program, err := os.Executable()
	if runtime.GOOS == "linux" {
		program, err = "/proc/self/exe", nil // which is still this release after an upgrade
	}
	if err != nil {
		return nil, refuse(http.StatusInternalServerError, "start the trial: %w", err)
	}
	child := exec.CommandContext(ctx, program, "trace", "--"+DraftFlag)
	child.Stdin = bytes.NewReader(job)
	child.Env = []string{"GOMAXPROCS=2"} // one to work, and one to watch
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); slices.Contains([]string{"TZ", "ZONEINFO", "LANG", "LC_ALL", "LC_TIME"}, name) {
			child.Env = append(child.Env, variable)
		}
	}
	text, err := child.Output()
	if child.ProcessState.ExitCode() == overLimit {
		return nil, fmt.Errorf("the trial was ended: a draft is limited to %d MiB and %s; run `sluice check` or `sluice trace` on its export", draftBytes>>20, draftTime)
	} else if err != nil {
		return nil, refuse(http.StatusInternalServerError, "the trial failed: %w", err)
	}
	return text, nil
}

// ServeDraft is the whole work of the child process. It exits if that takes too much memory or time.
func ServeDraft(in io.Reader, out io.Writer, catalog load.Catalog) error {
	go enforceDraftLimits()
	var job draftJob
	if err := json.NewDecoder(in).Decode(&job); err != nil {
		return err
	}
	var answer draftAnswer
	page, err := job.run(catalog)
	if err == nil {
		answer.Page, err = json.Marshal(page)
	}
	if err != nil {
		answer.Error = err.Error()
	}
	return json.NewEncoder(out).Encode(answer)
}

// enforceDraftLimits counts memory once it is mapped, so a huge allocation ends before it is filled.
func enforceDraftLimits() {
	debug.SetMemoryLimit(draftBytes / 2)
	memory := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}, {Name: "/memory/classes/heap/free:bytes"}}
	for start := time.Now(); ; time.Sleep(time.Millisecond) {
		metrics.Read(memory)
		used := memory[0].Value.Uint64() - memory[1].Value.Uint64() - memory[2].Value.Uint64()
		if used > draftBytes || time.Since(start) > draftTime {
			os.Exit(overLimit)
		}
	}
}

// run checks the draft, or tries its lines if it has any.
func (job draftJob) run(catalog load.Catalog) (any, error) {
	s, _ := settings.Load(job.Settings, nil) // the running process has accepted them
	s.ECS, s.Escapes = job.ECS, job.Options.SupportEscapes
	s.EventBytes, s.Nesting, s.RegexSteps = plugin.Size(job.Limits.EventBytes), job.Limits.Nesting, job.Limits.RegexSteps
	d := job.Draft
	g, problems, err := d.readBack(job.Options)
	if err != nil {
		return nil, err
	}
	if len(d.Lines) == 0 {
		return object{"problems": placed(append(problems, verdict(g, s, catalog)...), g)}, nil
	}
	problems = slices.DeleteFunc(problems, isHidden) // a trial needs no secret
	t, more := trial.New(g, trial.Config{Settings: s, Catalog: catalog, Origin: trial.Here, Sandbox: true})
	var results []trial.Result
	problems = append(problems, more...)
	if t != nil {
		if problems.Errors() > 0 {
			d.Lines = nil
		}
		if results, err = d.run(t); err != nil {
			return nil, err
		}
	}
	return object{"results": results, "problems": placed(problems, g)}, nil
}
