package witness

import (
	"math"
	"math/rand/v2"
	"slices"
)

// An Outcome says how a search ended.
type Outcome uint8

// The outcomes.
const (
	Found     Outcome = iota
	NotFound          // from any start
	Undecided         // the work ran out first
)

var (
	// scales are the magnitudes at which the sizes start, in turn.
	scales = [...]float64{600, 64, 30000, 8}
	// ladder has the values that are tried for a variable, besides those near its own.
	ladder = [...]float64{0, 1, 2, 4, 16, 64, 512, 4096, 1 << 16, 1 << 20, 1 << 26, largest, -1}
)

// maxWork bounds the terms that one search computes, to some tens of milliseconds.
const maxWork = 20_000_000

// A search changes one variable at a time, to lessen the total weight of the conditions that fail. Where no change does
// that, those conditions gain weight, until they outweigh the ones in their way. This is Morris's breakout method.
//
// Take n·m <= length and n·m >= 10^6, from n = m = length = 600. Setting length to 360000 meets the first. Raising n then
// meets the second only by breaking the first, so it has to wait until the second weighs more. Then length follows.
type search struct {
	*System
	conditions []Term
	dependents [][]Term // by variable
	values     []float64
	weights    []float64  // by condition
	random     *rand.Rand // with a fixed seed
	work       int
}

// Find looks for a point at which all the conditions hold. If it finds none, hardest has an entry for each condition
// that is the greater, the more that was in the way.
func (s *System) Find(conditions []Term) (_ Outcome, hardest []float64) {
	p := &search{System: s, conditions: conditions, values: make([]float64, len(s.nodes)), random: rand.New(rand.NewPCG(1, 1))}
	hardest = make([]float64, len(conditions))
	for round := range 2 * len(scales) {
		p.start(scales[round/2], round%2 == 1)
		for step := range 8 + 2*len(conditions) {
			failing := p.failing()
			switch {
			case len(failing) == 0:
				return Found, nil
			case p.work > maxWork:
				return Undecided, nil
			}
			if next := failing[step%len(failing)]; !p.repair(next) {
				p.weights[next] *= 2
				hardest[next]++
			}
		}
	}
	return NotFound, hardest
}

// samples is the number of uneven points, of which a search starts at the best.
const samples = 64

// start gives all sizes the same value, or uneven ones. Only those make differences such as right - left positive, and
// while two factors are zero no single change is for the better.
func (p *search) start(scale float64, uneven bool) {
	p.weights = slices.Repeat([]float64{1}, len(p.conditions))
	p.place(func() float64 { return scale })
	if !uneven {
		return
	}
	least := p.penalty()
	best := slices.Clone(p.values)
	for range samples {
		p.place(func() float64 { return math.Floor(2 * scale * p.random.Float64()) })
		if penalty := p.penalty(); penalty < least {
			least = penalty
			copy(best, p.values)
		}
	}
	p.values = best
}

func (p *search) place(size func() float64) {
	for _, v := range p.variables {
		p.values[v.term] = v.place
		if v.place == 0 {
			p.values[v.term] = min(size(), v.hi)
		}
	}
	for t := range p.nodes {
		if n := &p.nodes[t]; n.op != variable {
			p.values[t] = n.eval(p.values)
		}
	}
	p.work += len(p.nodes)
}

// failing lists the indices of the conditions that do not hold.
func (p *search) failing() (list []int) {
	for i, c := range p.conditions {
		if p.values[c] != 0 {
			list = append(list, i)
		}
	}
	return list
}

// penalty weighs the conditions that fail. How far they are from holding only breaks ties.
func (p *search) penalty() (sum float64) {
	for i, c := range p.conditions {
		if gap := p.values[c]; gap != 0 {
			const mostBits = 256
			sum += p.weights[i] * (1 + min(math.Log2(gap), mostBits)/mostBits)
		}
	}
	return sum
}

func (p *search) set(v int, value float64) {
	p.values[p.variables[v].term] = value
	for _, t := range p.dependents[v] {
		p.values[t] = p.nodes[t].eval(p.values)
	}
	p.work += len(p.dependents[v]) + len(p.conditions)
}

// repair makes the best change to one of the variables of a condition, and reports whether any was for the better.
func (p *search) repair(condition int) bool {
	if p.dependents == nil {
		for _, v := range p.variables {
			p.dependents = append(p.dependents, p.System.dependents(v.term))
			p.work += len(p.nodes)
		}
	}
	goal := p.conditions[condition]
	least := p.penalty()
	best, bestValue := -1, 0.0
	// A variable that little depends on, such as a length, wins a tie.
	var involved []int
	for v, list := range p.dependents {
		if _, found := slices.BinarySearch(list, goal); found {
			involved = append(involved, v)
		}
	}
	slices.SortStableFunc(involved, func(a, b int) int { return len(p.dependents[a]) - len(p.dependents[b]) })
	for _, v := range involved {
		old := p.values[p.variables[v].term]
		for _, value := range p.candidates(v, goal, involved) {
			p.set(v, min(max(value, p.variables[v].lo), p.variables[v].hi))
			if penalty := p.penalty(); penalty < least {
				least = penalty
				best = v
				bestValue = p.values[p.variables[v].term]
			}
		}
		p.set(v, old)
	}
	if best >= 0 {
		p.set(best, bestValue)
	}
	return best >= 0
}

// shortRange is the bytes from the start to the end of an ordinary row.
const shortRange = 1024

// candidates lists values for a variable. The first are where a condition would just hold if it were linear.
func (p *search) candidates(v int, goal Term, involved []int) (list []float64) {
	old := p.values[p.variables[v].term]
	gap := p.values[goal]
	for _, direction := range [...]float64{1, -1} {
		p.set(v, old+direction)
		if gain := gap - p.values[goal]; gain > 0 {
			list = append(list, old+direction*math.Ceil(gap/gain))
		}
	}
	if p.variables[v].place != 0 {
		// The distance between two addresses may be a loop's length.
		for _, other := range involved {
			if u := p.variables[other]; other != v && u.place != 0 {
				list = append(list, p.values[u.term]+shortRange, p.values[u.term]-shortRange)
			}
		}
	}
	return append(append(list, old+1, old-1, 2*old, math.Floor(old/2)), ladder[:]...)
}
