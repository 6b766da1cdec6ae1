// Sluice is a log and event pipeline engine that runs Logstash configs and graphs.
package main

import "github.com/sluice/sluice"

func main() { sluice.Main() }
