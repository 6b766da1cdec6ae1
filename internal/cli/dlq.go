package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/cli/screen"
	"github.com/sluice/sluice/internal/delivery/dlq"
)

// letterQuery is a dlq command's store, and which of its letters the command is about.
type letterQuery struct {
	flags  *settingFlags
	store  dlq.Store
	ids    []uint64
	vertex string
}

func (a *app) dlqCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "dlq",
		Short: "List, show, replay or purge dead letters",
		Long:  "Works on the events that an output could not deliver. It is safe beside a running pipeline:\ngive it the same --path.data and --pipeline.id.",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	var asJSON, all bool
	list := a.letterCommand("list [ID...]", "List dead letters, oldest first", func(q *letterQuery) error { return a.printLetters(q, asJSON) })
	list.Flags().BoolVar(&asJSON, "json", false, "Print each as a line of JSON, with its event.")
	show := a.letterCommand("show ID...", "Print dead letters with their events, as JSON", func(q *letterQuery) error { return a.printLetters(q, true) })
	show.Args = cobra.MinimumNArgs(1)
	purge := a.letterCommand("purge (--all | --vertex ID | ID...)", "Delete dead letters", func(q *letterQuery) error {
		if !all && q.vertex == "" && q.ids == nil {
			return errors.New("say which to delete: their ids, --vertex, or --all")
		}
		return a.purgeLetters(q)
	})
	purge.Flags().BoolVar(&all, "all", false, "Delete every dead letter of the pipeline.")
	replay := a.letterCommand("replay -f PATH [ID...]", "Send dead letters to their outputs again", a.replayLetters)
	replay.Long = "Sends each dead letter straight to the output that refused it, as the config now defines that\n" +
		"output, and removes it from the store. One that is refused again is stored under a new id."
	replay.Flags().Lookup("path.config").Hidden = false
	cmd.AddCommand(list, show, replay, purge)
	return cmd
}

func (a *app) letterCommand(use, short string, run func(*letterQuery) error) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short}
	q := &letterQuery{flags: addSettingFlags(cmd, func(name string) bool {
		return name == "path.data" || name == "path.settings" || name == "pipeline.id" || name == "path.dead_letter_queue"
	})}
	cmd.Flags().StringVar(&q.vertex, "vertex", "", "Only the letters of the output with this id.")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		for _, arg := range args {
			id, err := strconv.ParseUint(arg, 10, 64)
			if err != nil {
				return fmt.Errorf("%q is not the id of a dead letter; `sluice dlq list` shows them", arg)
			}
			q.ids = append(q.ids, id)
		}
		process := a.process(q.flags)
		if process.Problems.Errors() > 0 {
			return a.report(process.Report)
		}
		s := &process.Settings
		definitions, _, _ := process.Pipelines() // a config is optional here, but may move the store
		named := s.Written("pipeline.id") != nil
		for _, d := range definitions {
			if len(definitions) == 1 && !named || d.Settings.PipelineID == s.PipelineID {
				s = &d.Settings
			}
		}
		q.store = dlq.At(s.DeadLetterDir, s.PipelineID)
		return run(q)
	}
	return cmd
}

// eachLetter visits the chosen letters, some at a time. An id that is not there is an error.
func (a *app) eachLetter(q *letterQuery, visit func([]dlq.Letter) error) error {
	missing := map[uint64]bool{}
	for _, id := range q.ids {
		missing[id] = true
	}
	reader := dlq.Reader{Store: q.store, Damaged: func(err error) { fmt.Fprintln(a.stderr, "sluice: passing over", err) }}
	err := reader.Each(func(letters []dlq.Letter) error {
		return visit(slices.DeleteFunc(letters, func(l dlq.Letter) bool {
			chosen := q.ids == nil || missing[l.ID]
			delete(missing, l.ID)
			return !chosen || q.vertex != "" && l.Vertex != q.vertex
		}))
	})
	if i := slices.IndexFunc(q.ids, func(id uint64) bool { return missing[id] }); err == nil && i >= 0 {
		return fmt.Errorf("%s has no dead letter %d", q.store.Dir, q.ids[i])
	}
	return err
}

func (a *app) printLetters(q *letterQuery, asJSON bool) error {
	out, printed := bufio.NewWriter(a.stdout), 0
	err := a.eachLetter(q, func(letters []dlq.Letter) error {
		for _, l := range letters {
			printed++
			if asJSON {
				fmt.Fprintln(out, screen.SafeJSON(letterJSON(l)))
				continue
			}
			if printed == 1 {
				fmt.Fprintf(out, "%-8s %-24s %-20s %s\n", "ID", "TIME", "VERTEX", "REASON")
			}
			reason, _, _ := strings.Cut(l.Reason, "\n")
			fmt.Fprintf(out, "%-8d %-24s %-20s %.200s\n", l.ID, l.Time.UTC().Format("2006-01-02T15:04:05.000Z"), quoteIf(l.Vertex, " "), quoteIf(reason, ""))
		}
		return out.Flush()
	})
	if err == nil && printed == 0 {
		fmt.Fprintln(a.stderr, "no dead letters in", q.store.Dir)
	}
	return err
}

func letterJSON(l dlq.Letter) []byte {
	o := new(event.Object)
	o.Set(nil, "id", event.Int(int64(l.ID)))
	o.Set(nil, "time", event.Time(l.Time))
	o.Set(nil, "vertex", event.String(l.Vertex))
	o.Set(nil, "component", event.String(l.Component))
	o.Set(nil, "reason", event.String(l.Reason))
	o.Set(nil, "event", l.Event.Root().Value())
	if metadata := l.Event.Metadata(); metadata.Len() > 0 {
		o.Set(nil, "metadata", metadata.Value())
	}
	return o.Value().AppendJSON(nil)
}

func (a *app) purgeLetters(q *letterQuery) error {
	var ids []uint64
	err := a.eachLetter(q, func(letters []dlq.Letter) error {
		for _, l := range letters {
			ids = append(ids, l.ID)
		}
		return nil
	})
	if err == nil {
		err = q.store.Purge(context.Background(), ids)
	}
	if err == nil {
		fmt.Fprintln(a.stderr, "deleted", screen.Count(int64(len(ids)), "dead letter"))
	}
	return err
}
