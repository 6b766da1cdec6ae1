// Custom is Sluice with a filter and an output of its own.
package main

import "github.com/sluice/sluice"

func main() { sluice.Main(shoutSpec(), ledgerSpec()) }
