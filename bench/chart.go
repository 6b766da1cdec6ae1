//go:build unix

package main

import (
	"fmt"
	"io"
	"slices"
)

// chart has the bars of the four workloads: Sluice and its peers.
type chart []chartBar

type chartBar struct {
	workload, program string
	thousands         float64
}

func (c *chart) add(workload string, results []result) {
	leftOut := []string{"misses", "Baseline", "Plain copy", "Sluice on parse"}
	for _, r := range results {
		if !slices.Contains(leftOut, workload) && !slices.Contains(leftOut, r.name) {
			*c = append(*c, chartBar{workload, r.name, r.perCPUSecond() / 1000})
		}
	}
}

// draw writes the chart as SVG.
func (c chart) draw(w io.Writer) error {
	const title, left, longest, row, gap = "Thousand events per CPU-second", 70, 500, 23, 14
	var most float64
	for _, bar := range c {
		most = max(most, bar.thousands)
	}
	body, y := "", 32
	for i, bar := range c {
		colour := "#9aa5b5"
		if i == 0 || bar.workload != c[i-1].workload {
			colour = "#1563d6"
			y += gap
			body += fmt.Sprintf(`<text x="16" y="%d">%s</text>`+"\n", y+15, bar.workload)
		}
		width := longest * bar.thousands / most
		body += fmt.Sprintf(`<rect x="%d" y="%d" width="%.0f" height="20" rx="2" fill="%s"/><text x="%.0f" y="%d">%s %s</text>`+"\n",
			left, y, width, colour, left+width+8, y+15, figure(bar.thousands), bar.program)
		y += row
	}
	_, err := fmt.Fprintf(w, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 %[1]d" font-family="sans-serif" font-size="14" fill="#1a2233" role="img">
<title>%[2]s, Sluice beside its peers</title>
<rect width="720" height="%[1]d" fill="#fff"/>
<text x="16" y="26" font-weight="bold">%[2]s</text>
%[3]s</svg>
`, y+gap, title, body)
	return err
}
