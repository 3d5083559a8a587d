package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// A table has the seconds of each kernel under each column. The first column is the plain
// compiler's and the last is facet's.
type table struct {
	columns []string
	names   []string
	seconds [][]float64
}

func (t *table) add(name string, seconds []float64) {
	t.names, t.seconds = append(t.names, name), append(t.seconds, seconds)
}

// speedUps returns facet's speed-up over each peer and, if there are several, over the faster.
func speedUps(seconds []float64) []float64 {
	peers, ours := seconds[:len(seconds)-1], seconds[len(seconds)-1]
	var ratios []float64
	for _, peer := range peers {
		ratios = append(ratios, peer/ours)
	}
	if len(peers) > 1 {
		ratios = append(ratios, slices.Min(ratios))
	}
	return ratios
}

func (t *table) markdown() string {
	header := []string{"Kernel"}
	for _, column := range t.columns {
		header = append(header, column+", ms")
	}
	for _, peer := range t.columns[:len(t.columns)-1] {
		header = append(header, "× "+peer)
	}
	if len(t.columns) > 2 {
		header = append(header, "× the faster")
	}
	rows := [][]string{header, append([]string{"---"}, slices.Repeat([]string{"--:"}, len(header)-1)...)}
	logs := make([]float64, len(header)-1-len(t.columns))
	for i, seconds := range t.seconds {
		row := []string{t.names[i]}
		for _, s := range seconds {
			row = append(row, fmt.Sprintf("%.1f", s*1000))
		}
		for j, ratio := range speedUps(seconds) {
			row, logs[j] = append(row, fmt.Sprintf("%.2f", ratio)), logs[j]+math.Log(ratio)
		}
		rows = append(rows, row)
	}
	mean := append([]string{"**Geometric mean**"}, make([]string, len(t.columns))...)
	for _, sum := range logs {
		mean = append(mean, fmt.Sprintf("**%.2f**", math.Exp(sum/float64(len(t.names)))))
	}
	var text strings.Builder
	for _, row := range append(rows, mean) {
		text.WriteString("| " + strings.Join(row, " | ") + " |\n")
	}
	return text.String()
}

// svg draws each column's speed-up over the first as bars on a logarithmic scale.
func (t *table) svg() string {
	const left, top, perDoubling, bar, gap = 200.0, 44.0, 70.0, 9.0, 8.0
	x := func(ratio float64) float64 { return left + perDoubling*math.Log2(min(max(ratio, 0.5), 100)) }
	rivals := t.columns[1:]
	pitch := bar*float64(len(rivals)) + gap
	bottom := top + pitch*float64(len(t.names))
	colour := func(rival int) string { return []string{"#0b6bcb", "#a0a4a8"}[min(len(rivals)-1-rival, 1)] }
	var s strings.Builder
	fmt.Fprintf(&s, `<svg xmlns="http://www.w3.org/2000/svg" width="720" height="%g" font-family="sans-serif" font-size="11">`+"\n", bottom+24)
	fmt.Fprintf(&s, `<rect width="100%%" height="100%%" fill="white"/><text x="8" y="18" font-size="13">Speed-up over %s</text>`+"\n", t.columns[0])
	for i, name := range rivals {
		fmt.Fprintf(&s, `<rect x="%d" y="9" width="10" height="10" fill="%s"/><text x="%d" y="18">%s</text>`+"\n", 560+70*i, colour(i), 574+70*i, name)
	}
	for ratio := 0.5; ratio <= 64; ratio *= 2 {
		fmt.Fprintf(&s, `<path d="M%g %gV%g" stroke="#ddd"/><text x="%[1]g" y="%[4]g" text-anchor="middle">%[5]g×</text>`+"\n", x(ratio), top-6, bottom, bottom+14, ratio)
	}
	for row, seconds := range t.seconds {
		y := top + pitch*float64(row)
		fmt.Fprintf(&s, `<text x="8" y="%g">%s</text>`+"\n", y+pitch/2, t.names[row])
		for i := range rivals {
			ratio := seconds[0] / seconds[1+i]
			from, to := min(x(ratio), left), max(x(ratio), left+1)
			fmt.Fprintf(&s, `<rect x="%.1f" y="%g" width="%.1f" height="%g" fill="%s"/><text x="%.1f" y="%g" font-size="9">%.2f</text>`+"\n",
				from, y+bar*float64(i), to-from, bar-1, colour(i), to+3, y+bar*float64(i+1)-2, ratio)
		}
	}
	return s.String() + "</svg>\n"
}
