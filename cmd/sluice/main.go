// Sluice is a log and event pipeline engine that runs Logstash configs and graphs.
package main

import (
	"os"

	"github.com/sluice/sluice/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
