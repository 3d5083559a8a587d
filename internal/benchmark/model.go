package main

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/facet/facet"
	"github.com/facet/facet/scop/optimize"
)

// A nest is one function of testdata/model/nests.txt, for one type of element.
type nest struct {
	name, element, body string
	usesK               bool
}

func (s *bench) readNests() ([]nest, error) {
	text, err := os.ReadFile("testdata/model/nests.txt")
	if err != nil {
		return nil, err
	}
	var nests []nest
	for _, block := range strings.Split(string(text), "\n== ")[1:] {
		header, body, _ := strings.Cut(block, "\n")
		words := strings.Fields(header)
		for element := range strings.SplitSeq(words[1], ",") {
			if name := words[0] + "_" + element; s.only == nil || slices.Contains(s.only, name) || slices.Contains(s.only, words[0]) {
				nests = append(nests, nest{name, element, body, strings.Contains(words[2], "k")})
			}
		}
	}
	return nests, nil
}

// A shape is the sizes n, m and k.
type shape [3]int64

const shapesPerNest = 40

// shapes returns the same thin, tiny, tall and square sizes on every run.
func (n nest) shapes() (list []shape) {
	sizes := []int64{1, 2, 3, 5, 8, 16, 17, 33, 64, 100, 300, 1000, 5000}
	chance := rand.New(rand.NewPCG(1, 2))
	for len(list) < shapesPerNest {
		s := shape{sizes[chance.IntN(len(sizes))], sizes[chance.IntN(len(sizes))], 1}
		if n.usesK {
			s[2] = sizes[chance.IntN(len(sizes))]
		}
		if work := s[0] * s[1] * s[2]; work >= 200 && work <= 1e7 && !slices.Contains(list, s) {
			list = append(list, s)
		}
	}
	slices.SortFunc(list, func(a, b shape) int { return slices.Compare(a[:], b[:]) })
	return list
}

// A comparison has the cycles of the original and of the plan, at one shape.
type comparison struct {
	shape               shape
	predicted, measured [2]float64
}

func speedUp(cycles [2]float64) float64 { return cycles[0] / cycles[1] }

// compareModel prints the cost model's predictions beside measurements. Build makes a program that times both
// versions of each nest, and returns the reports of the same optimization.
func (s *bench) compareModel(build func([]nest) ([]facet.ScopReport, error)) error {
	nests, err := s.readNests()
	if err != nil {
		return err
	}
	reports, err := build(nests)
	if err != nil {
		return err
	}
	clock := cyclesPerNanosecond()
	fmt.Printf("Predicted over measured cycles at %.2f GHz: the median, and the 10th and 90th percentiles.\n\n", clock)
	fmt.Println("| Nest | Original | Plan | Losses that would run | Gains that would not |\n| --- | --: | --: | --: | --: |")
	for index, n := range nests {
		i := slices.IndexFunc(reports, func(r facet.ScopReport) bool {
			return r.Prediction != nil && strings.HasPrefix(r.Function, "ours_"+n.name)
		})
		if i < 0 {
			return fmt.Errorf("%s has no plan", n.name)
		}
		rows, err := s.measure(index, n, clock)
		if err != nil {
			return err
		}
		for r := range rows {
			rows[r].predicted = predict(reports[i], rows[r].shape)
		}
		s.printComparisons(n, rows, reports[i])
	}
	return nil
}

func predict(report facet.ScopReport, at shape) [2]float64 {
	params := make([]int64, len(report.Model.Params))
	for i, name := range report.Model.Params {
		if size := slices.Index([]string{"n", "m", "k"}, name); size >= 0 {
			params[i] = at[size]
		}
	}
	before, after := report.Prediction.Cycles(params)
	return [2]float64{before, after}
}

func (s *bench) measure(index int, n nest, clock float64) ([]comparison, error) {
	var input strings.Builder
	for _, at := range n.shapes() {
		fmt.Fprintln(&input, index, at[0], at[1], at[2], 100)
	}
	var rows []comparison
	for run := range s.runs {
		driver := exec.Command(s.path("model"), "0", "0")
		driver.Stdin = strings.NewReader(input.String())
		output, err := driver.Output()
		if err != nil {
			return nil, fmt.Errorf("timing %s: %w", n.name, err)
		}
		lines := bytes.NewReader(output)
		for i, at := range n.shapes() {
			var same int
			var before, after float64
			if _, err := fmt.Fscan(lines, &same, &before, &after); err != nil || same != 1 {
				return nil, cmp.Or(err, fmt.Errorf("%s: wrong result at %v", n.name, at))
			}
			if run == 0 {
				rows = append(rows, comparison{shape: at, measured: [2]float64{math.Inf(1), math.Inf(1)}})
			}
			rows[i].measured = [2]float64{min(rows[i].measured[0], before*clock), min(rows[i].measured[1], after*clock)}
		}
	}
	return rows, nil
}

func (s *bench) printComparisons(n nest, rows []comparison, report facet.ScopReport) {
	spread := func(side int) string {
		var ratios []float64
		for _, r := range rows {
			ratios = append(ratios, r.predicted[side]/r.measured[side])
		}
		slices.Sort(ratios)
		return fmt.Sprintf("%.2f (%.2f to %.2f)", ratios[len(ratios)/2], ratios[len(ratios)/10], ratios[len(ratios)*9/10])
	}
	losses := 0
	missed := 0
	for _, r := range rows {
		runs := speedUp(r.predicted) >= optimize.RunGain
		if runs && speedUp(r.measured) < 0.9 {
			losses++
		} else if !runs && speedUp(r.measured) > 1.5 {
			missed++
		}
	}
	fmt.Printf("| %s | %s | %s | %d | %d |\n", n.name, spread(0), spread(1), losses, missed)
	if !s.verbose {
		return
	}
	fmt.Print(report.Schedule)
	for _, r := range rows {
		fmt.Printf("%-18v original %9.0f for %9.0f   plan %9.0f for %9.0f   speed-up %5.2f for %5.2f\n", fmt.Sprint(r.shape),
			r.predicted[0], r.measured[0], r.predicted[1], r.measured[1], speedUp(r.predicted), speedUp(r.measured))
	}
}

var chainEnd uint64

// cyclesPerNanosecond times a chain of multiplications, each of which takes three cycles on current processors.
func cyclesPerNanosecond() float64 {
	const steps, latency = 200_000, 3
	best := time.Hour
	for range 200 {
		x := chainEnd | 1
		start := time.Now()
		for range steps {
			x *= x
		}
		best = min(best, time.Since(start))
		chainEnd = x
	}
	return steps * latency / float64(best.Nanoseconds())
}
