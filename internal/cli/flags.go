package cli

import (
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sluice/sluice/internal/config/settings"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/spelling"
)

// shortFlags are the one-letter flags of bin/logstash, and the -c of Fluent Bit.
var shortFlags = map[string]string{
	"path.config": "f", "path.fluent_bit": "c", "config.string": "e", "pipeline.workers": "w", "pipeline.batch.size": "b",
	"pipeline.batch.delay": "u", "config.reload.automatic": "r", "config.test_and_exit": "t",
	"node.name": "n", "path.logs": "l", "path.plugins": "p",
}

// otherSpellings are bin/logstash's older ways to set log.level, and the switches of Fluent Bit.
var otherSpellings = map[string]string{
	"--debug": "--log.level=debug", "--verbose": "--log.level=info", "--quiet": "--log.level=error", "-q": "--log.level=error",
	"--dry-run": "--config.test_and_exit", "--enable-hot-reload": "--api.fluent_bit.reload", "-Y": "--api.fluent_bit.reload",
}

// settingFlags gathers the settings given as flags, in order.
type settingFlags struct{ entries []graph.Entry }

type settingFlag struct {
	flags *settingFlags
	name  string
	kind  string
	text  string
}

func (f *settingFlag) String() string { return f.text }
func (f *settingFlag) Type() string   { return f.kind }

func (f *settingFlag) Set(text string) error {
	f.flags.entries = append(f.flags.entries, graph.Entry{Key: f.name, Value: graph.Value{Kind: graph.String, Text: text}})
	return nil
}

// addSettingFlags gives cmd a flag for every setting. Its help lists those that shown accepts.
func addSettingFlags(cmd *cobra.Command, shown func(name string) bool) *settingFlags {
	flags := new(settingFlags)
	cmd.Flags().Func("workdir", "The folder to change to first.", os.Chdir)
	cmd.Flags().Lookup("workdir").Hidden = !shown("workdir")
	for _, o := range load.Describe[settings.Settings]() {
		for _, name := range append([]string{o.Name}, o.Aliases...) {
			value := &settingFlag{flags: flags, name: name, kind: o.Type, text: o.Default}
			flag := cmd.Flags().VarPF(value, name, shortFlags[name], o.Help)
			flag.Hidden = name != o.Name || o.Help == "" || !shown(name)
			if o.Type == "boolean" {
				value.kind, flag.NoOptDefVal = "bool", "true"
			}
			if o.Enum != nil && !flag.Hidden {
				flag.Usage += " One of " + strings.Join(o.Enum, ", ") + "."
				// This fails only for a flag that does not exist.
				_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(o.Enum, cobra.ShellCompDirectiveNoFileComp))
			}
		}
	}
	return flags
}

func isConfigFlag(name string) bool {
	return slices.Contains([]string{"path.config", "path.fluent_bit", "config.string", "path.settings", "config.support_escapes", "pipeline.ecs_compatibility"}, name)
}

// normalize rewrites what bin/logstash accepts and the flag parser does not: a boolean's value as
// an argument of its own, -S name=value, the older log-level flags, and JVM and X-Pack flags of any name.
func (a *app) normalize(args []string) []string {
	if len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd) {
		return args
	}
	if len(args) > 0 && path.Base(args[0]) == "logstash" { // a container's command, which follows the image's entry point
		args = args[1:]
	}
	booleans := map[string]bool{}
	for _, o := range load.Describe[settings.Settings]() {
		for _, name := range append([]string{o.Name}, o.Aliases...) {
			booleans["--"+name] = o.Type == "boolean"
		}
	}
	out := make([]string, 0, len(args))
	for i := 0; i < len(args); i++ {
		arg, next := args[i], ""
		if (arg == "-S" || arg == "--setting") && i+1 < len(args) {
			i++
			arg = "--" + args[i]
		} else if setting, ok := strings.CutPrefix(arg, "-S"); ok && setting != "" {
			arg = "--" + setting
		}
		if i+1 < len(args) {
			next = args[i+1]
		}
		name, _, joined := strings.Cut(strings.TrimPrefix(arg, "--"), "=")
		switch {
		case strings.HasPrefix(arg, "--") && settings.IsForeign(name):
			a.foreign = append(a.foreign, name)
			if !joined && next != "" && next[0] != '-' {
				i++
			}
		case booleans[arg] && (next == "true" || next == "false"):
			out = append(out, arg+"="+next)
			i++
		case strings.HasPrefix(arg, "--") && name == "config":
			out = append(out, "--path.fluent_bit"+strings.TrimPrefix(arg, "--config"))
		case otherSpellings[arg] != "":
			out = append(out, otherSpellings[arg])
		default:
			out = append(out, arg)
		}
	}
	return out
}

func explainFlagError(cmd *cobra.Command, err error) error {
	hint := "see `" + cmd.CommandPath() + " --help`"
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		var names []string
		cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
		hint = spelling.Hint("--"+unknown.GetSpecifiedName(), names, hint)
	}
	return fmt.Errorf("%w; %s", err, hint)
}

// onlyFlags refuses the arguments of a command that reads a config, since a flag names that.
func onlyFlags(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	return fmt.Errorf("`%s` takes only flags, and not %q; give a config with -f, or Fluent Bit's with -c", cmd.CommandPath(), args[0])
}
