//go:build unix

package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"syscall"
	"time"
)

// steadyRounds is how many rounds it takes before a narrow spread is believed.
const steadyRounds = 5

// contender is one row of a comparison. Each call of run is one run, whose events it checks.
type contender struct {
	name string
	run  func() (sample, error)
}

// result is what a contender did over all rounds.
type result struct {
	// sample has the geometric means of its times, and the highest of its peaks.
	sample
	name   string
	rounds int
	// cpuRatio and wallRatio are its time per event, over that of the first contender.
	cpuRatio, wallRatio ratio
	// instructions is per event, or zero if they were not counted.
	instructions float64
}

// compare runs every contender once a round, until all ratios are steady or the rounds or the time
// run out. A ratio pairs the runs of one round, so a slow spell of the machine cancels out.
func (b *bench) compare(contenders ...contender) ([]result, error) {
	syscall.Sync() // or the inputs would be written to the disk during somebody's run
	samples := make([][]sample, len(contenders))
	start := time.Now()
	for round := 1; ; round++ {
		for _, i := range order(len(contenders), round) {
			s, err := contenders[i].run()
			if err != nil {
				return nil, fmt.Errorf("%s: %w", contenders[i].name, err)
			}
			samples[i] = append(samples[i], s)
		}
		var results []result
		steady := round >= steadyRounds
		for i, c := range contenders {
			r := summarise(c.name, samples[i], samples[0])
			steady = steady && max(r.cpuRatio.spread, r.wallRatio.spread) <= b.spread/100
			results = append(results, r)
		}
		withAnother := time.Since(start) * time.Duration(round+1) / time.Duration(round)
		if steady || round == b.runs || round >= 3 && withAnother > b.time {
			return results, nil
		}
	}
}

// order returns who runs when. It moves on by one each round and runs backwards in every other, so
// that nobody always has the same place or follows the same neighbour.
func order(contenders, round int) []int {
	turns := make([]int, contenders)
	for i := range turns {
		turns[i] = (i + (round-1)/2) % contenders
	}
	if round%2 == 0 {
		slices.Reverse(turns)
	}
	return turns
}

func summarise(name string, samples, reference []sample) result {
	r := result{name: name, rounds: len(samples)}
	var events, cpu, wall, cpuRatios, wallRatios []float64
	for i, s := range samples {
		r.peakBytes = max(r.peakBytes, s.peakBytes)
		events = append(events, float64(s.events))
		cpu = append(cpu, float64(s.cpu))
		wall = append(wall, float64(s.wall))
		cpuRatios = append(cpuRatios, reference[i].perCPUSecond()/s.perCPUSecond())
		wallRatios = append(wallRatios, reference[i].perSecond()/s.perSecond())
	}
	r.events = int(math.Round(geometricMean(events).value))
	r.cpu = time.Duration(geometricMean(cpu).value)
	r.wall = time.Duration(geometricMean(wall).value)
	r.cpuRatio, r.wallRatio = geometricMean(cpuRatios), geometricMean(wallRatios)
	return r
}

// ratio is a mean and its spread: the half-width of its 95% confidence interval, as a share of it.
// The spread of a single value is NaN.
type ratio struct{ value, spread float64 }

func (r ratio) String() string {
	if math.IsNaN(r.spread) {
		return fmt.Sprintf("%.2f×", r.value)
	}
	return fmt.Sprintf("%.2f× ±%.0f%%", r.value, math.Ceil(100*r.spread))
}

func geometricMean(values []float64) ratio {
	n := float64(len(values))
	var mean, squares float64
	for _, v := range values {
		mean += math.Log(v) / n
	}
	if n == 1 {
		return ratio{values[0], math.NaN()}
	}
	for _, v := range values {
		squares += math.Pow(math.Log(v)-mean, 2)
	}
	standardError := math.Sqrt(squares / (n - 1) / n)
	return ratio{math.Exp(mean), math.Expm1(studentT(len(values)-1) * standardError)}
}

// studentT returns the two-sided 95% point of Student's distribution.
func studentT(degrees int) float64 {
	few := []float64{12.71, 4.30, 3.18, 2.78, 2.57, 2.45}
	if degrees <= len(few) {
		return few[degrees-1]
	}
	return 1.96 + 2.8/float64(degrees)
}

// table compares the contenders and prints the results.
func (b *bench) table(title string, contenders ...contender) ([]result, error) {
	results, err := b.compare(contenders...)
	if err == nil {
		printTable(title, results)
	}
	return results, err
}

// printTable writes Markdown. The two ratios say how many times as long as the first row an event takes.
func printTable(title string, results []result) {
	head := []string{fmt.Sprintf("%s (n = %d)", title, results[0].rounds), "Events per CPU-second", "CPU time", "Events per second", "Time", "Peak MiB"}
	counted := results[0].instructions != 0
	if counted {
		head = append(head, "Instructions per event")
	}
	fmt.Printf("\n| %s |\n|---|%s\n", strings.Join(head, " | "), strings.Repeat("--:|", len(head)-1))
	for i, r := range results {
		cpu, wall := r.cpuRatio.String(), r.wallRatio.String()
		if i == 0 {
			cpu, wall = "1×", "1×"
		}
		cells := []string{r.name, figure(r.perCPUSecond()), cpu, figure(r.perSecond()), wall, fmt.Sprint(r.peakBytes >> 20)}
		if counted {
			cells = append(cells, figure(r.instructions))
		}
		fmt.Printf("| %s |\n", strings.Join(cells, " | "))
	}
	fmt.Println()
}

// figure rounds to three significant digits, and separates the thousands.
func figure(v float64) string {
	unit := math.Pow10(max(int(math.Log10(max(v, 1)))-2, 0))
	text := fmt.Sprintf("%.0f", math.Round(v/unit)*unit)
	for i := len(text) - 3; i > 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}
