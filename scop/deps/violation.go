package deps

import (
	"fmt"
	"slices"
	"strings"

	"github.com/facet/facet/internal/poly"
	"github.com/facet/facet/scop/schedule"
)

// A Violation is a dependence that a schedule would break, with an example.
type Violation struct {
	Dependence Dependence
	// Source is an instance of the first statement that must run before the instance Target of
	// the second when the parameters have the values Params.
	Source, Target []int64
	Params         map[string]int64

	loop schedule.LoopKind // Parallel or Vector if such a loop runs the two at once
}

// Error names the dependence and the two instances.
func (v *Violation) Error() string {
	d := v.Dependence
	var text strings.Builder
	fmt.Fprintf(&text, "the schedule breaks the %s dependence on %s: %s must run before %s",
		d.Kind, d.From.Array.Name, instance(d.From.Stmt.Name, v.Source), instance(d.To.Stmt.Name, v.Target))
	separator := " when "
	for _, name := range d.params {
		fmt.Fprintf(&text, "%s%s = %d", separator, name, v.Params[name])
		separator = ", "
	}
	switch v.loop {
	case schedule.Parallel:
		text.WriteString(", but they are in different iterations of a parallel loop")
	case schedule.Vector:
		text.WriteString(", but they are in different lanes of a vector loop")
	default:
		text.WriteString(", but would run after it")
	}
	return text.String()
}

func instance(stmt string, point []int64) string {
	return stmt + strings.ReplaceAll(fmt.Sprint(point), " ", ", ")
}

// leastExampleSteps bounds the search for the least example, which crawls on large coefficients.
const leastExampleSteps = 200_000

// example returns a violation for one of the pairs, if it can the least without negative numbers.
// There must be a pair.
func (w *walk) example(pairs *poly.System, kind schedule.LoopKind) error {
	all := pairs.Polyhedron()
	found, ok, err := all.LexMin(w.Budget.Limit(leastExampleSteps))
	if !ok {
		found, _, err = all.Sample(w.Budget)
	}
	if err != nil {
		return err
	}
	point, err := found.Slice(0, w.to.dims.end()).Words()
	if err != nil {
		return err
	}
	// Of the dependences that share the edge, a flow is the easiest to understand.
	var best *Dependence
	for _, d := range w.edge.deps {
		if (kind != schedule.Vector || !d.Reduction) && (best == nil || d.Kind < best.Kind) {
			best = d
		}
	}
	params := make(map[string]int64, len(best.params))
	for i, name := range best.params {
		params[name] = point[1+i]
	}
	return &Violation{
		Dependence: *best,
		Source:     slices.Clip(point[w.from.dims.first:w.from.dims.end()]),
		Target:     point[w.to.dims.first:],
		Params:     params,
		loop:       kind,
	}
}
