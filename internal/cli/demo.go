package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/cli/demo"
	"github.com/sluice/sluice/internal/graph"
)

func (a *app) demoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Run a pipeline on made-up traffic, to look at in the browser",
		Long: "Sends made-up Apache logs through a graph to three shards on this machine, one of which\n" +
			"fails now and then, and prints the address of the web UI. Ctrl-C ends it, and it leaves nothing behind.",
		Args: cobra.NoArgs,
	}
	flags := addSettingFlags(cmd, func(name string) bool { return name == "api.http.port" })
	rate := cmd.Flags().Int("rate", 4000, "The events a second, on average.")
	cmd.RunE = func(*cobra.Command, []string) error {
		if *rate < 1 || *rate > 1_000_000 {
			return fmt.Errorf("--rate takes a number from 1 to 1000000, not %d", *rate)
		}
		dir, err := os.MkdirTemp("", "sluice-demo-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		shards, err := demo.StartShards()
		if err != nil {
			return err
		}
		defer shards.Close()
		file := filepath.Join(dir, "demo.yaml")
		if err := os.WriteFile(file, []byte(shards.Graph()), 0o600); err != nil {
			return err
		}
		var preset []graph.Entry
		for _, s := range [][2]string{{"path.config", file}, {"path.data", dir}, {"pipeline.id", "apache"}, {"api.http.host", "127.0.0.1"}} {
			preset = append(preset, graph.Entry{Key: s[0], Value: graph.Value{Kind: graph.String, Text: s[1]}})
		}
		flags.entries = append(preset, flags.entries...)
		a.stdin = demo.Traffic(*rate)
		a.listening = func(url string) { fmt.Fprintf(a.stdout, "Open %s/ui/ in a browser. Ctrl-C ends the demo.\n", url) }
		return a.run(flags)
	}
	return cmd
}
