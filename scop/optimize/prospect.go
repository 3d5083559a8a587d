package optimize

import (
	"math"

	"github.com/facet/facet/internal/bail"
)

// hopeless returns why no schedule could pay, judging without dependences, or "". Most loops of a
// program end here, which is what keeps builds quick.
func (p *planner) hopeless(minWork int64) string {
	before, after, work := 0.0, 0.0, 0.0
	for _, model := range p.scop.Stmts {
		s := p.stmts[model.Name]
		if s.body.vectors {
			return "the nest is already vectorized"
		}
		recurs := s.mayRecur()
		before += p.weight(s) * p.baseline(s, recurs, recurs && s.body.floats)
		after += p.weight(s) * p.bestCase(s)
	}
	if p.opts.Parallel || p.opts.ForceParallel {
		after /= 2
	}
	if before < after*minGain {
		return "the loops already run along rows of memory and reuse little, so no other order would be faster"
	}
	for i := 0; i < len(p.scop.Stmts) && work < float64(minWork); i++ {
		work += p.mostInstances(p.stmts[p.scop.Stmts[i].Name])
	}
	if work < float64(minWork) {
		return "the nest has too few iterations to repay a run-time check"
	}
	return ""
}

// mayRecur reports whether s reads an array that it writes, other than by updating a new element
// in each iteration of its innermost loop.
func (s *stmt) mayRecur() bool {
	return s.readsWhatItWrites(func(r, w *access) bool { return !r.sameElement(w) || w.along(s.original) == still })
}

// bestCase returns the cycles of an instance of s if any of its loops could be a vector loop.
func (p *planner) bestCase(s *stmt) float64 {
	units := make([]direction, s.Domain.Dims())
	for dim := range units {
		units[dim] = make(direction, len(units))
		units[dim][dim] = 1
	}
	best := s.scalarCycles(s.original) + s.memoryCycles(s.original)
	for _, d := range units {
		cycles := min(s.scalarCycles(d), s.vectorCycles(d))
		switch {
		case len(units) > 1 && !s.streams(units):
			cycles /= 2 // registers and caches can hold what is reused
		case len(units) > 1:
			cycles += s.streamCycles(d) + (s.memoryCycles(d)-s.streamCycles(d))/4
		default:
			cycles += s.memoryCycles(d)
		}
		best = min(best, cycles)
	}
	return best
}

// mostInstances bounds how often s runs, whatever the parameters.
func (p *planner) mostInstances(s *stmt) float64 {
	count := 1.0
	for dim := range s.Domain.Dims() {
		bounds := bail.Must(s.Domain.Bounds(p.budget, dim))
		if !bounds.HasMin || !bounds.HasMax {
			return math.Inf(1)
		}
		count *= float64(bounds.Max) - float64(bounds.Min) + 1
	}
	return count
}
