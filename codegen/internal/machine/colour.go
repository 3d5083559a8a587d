package machine

import (
	"errors"
	"math"
	"slices"
)

// palette lists the machine registers that r could get.
func (g *graph) palette(r Reg) []Reg {
	file := &g.set.Files[g.regs[r].class]
	if file.Near > 0 && g.near.has(r) {
		return file.Registers[:file.Near]
	}
	return file.Registers
}

// order is step 2 of [Func.Allocate]. It lists the virtual registers so that each has few neighbours after it.
func (g *graph) order() []Reg {
	firstVirtual := g.set.lastRegister() + 1
	degree := make([]int, len(g.regs)) // counts the neighbours that are not yet listed
	listed := make([]bool, len(g.regs))
	var all, order []Reg
	isEasy := func(r Reg) bool { return degree[r] < len(g.palette(r)) }
	list := func(r Reg) {
		listed[r] = true
		order = append(order, r)
	}
	for r := firstVirtual; int(r) < len(g.regs); r++ {
		if g.edges[r] == nil {
			continue
		}
		all = append(all, r)
		degree[r] = g.edges[r].count()
		if isEasy(r) {
			list(r)
		}
	}
	for next := range all {
		if next == len(order) {
			list(g.cheapest(all, degree, listed))
		}
		for r := range g.edges[order[next]].all() {
			degree[r]--
			if r >= firstVirtual && !listed[r] && isEasy(r) {
				list(r)
			}
		}
	}
	return order
}

// cheapest returns the register, of those not listed, whose spilling would free the most for the least.
func (g *graph) cheapest(all []Reg, degree []int, listed []bool) Reg {
	var best Reg
	least := math.Inf(1)
	for _, r := range all {
		if listed[r] {
			continue
		}
		price := g.cost[r] / float64(degree[r])
		if g.regs[r].short {
			price = math.MaxFloat64
		}
		if price < least {
			best = r
			least = price
		}
	}
	return best
}

// colour is step 3. It returns the machine register of each register, and those for which none was left.
func (g *graph) colour(order []Reg) (colours, uncoloured []Reg) {
	colours = make([]Reg, len(g.regs))
	for r := range g.set.lastRegister() + 1 {
		colours[r] = r
	}
	partners := make([][]Reg, len(g.regs))
	for _, c := range g.copies {
		partners[c.from] = append(partners[c.from], c.to)
		partners[c.to] = append(partners[c.to], c.from)
	}
	taken := make([]bool, g.set.lastRegister()+1)
	for _, r := range slices.Backward(order) {
		clear(taken)
		for other := range g.edges[r].all() {
			taken[colours[other]] = true
		}
		free := slices.IndexFunc(g.palette(r), func(c Reg) bool { return !taken[c] })
		if free < 0 {
			uncoloured = append(uncoloured, r)
			continue
		}
		colours[r] = g.palette(r)[free]
		for _, partner := range partners[r] {
			if c := colours[partner]; c != 0 && !taken[c] && slices.Contains(g.palette(r), c) {
				colours[r] = c
			}
		}
	}
	return colours, uncoloured
}

// victims returns the registers to spill: the uncoloured ones, or for one that is already short, its cheapest neighbour.
func (g *graph) victims(uncoloured []Reg) ([]Reg, error) {
	victims := slices.Clone(uncoloured)
	for i, r := range uncoloured {
		if !g.regs[r].short {
			continue
		}
		least := math.Inf(1)
		for other := range g.edges[r].all() {
			if !g.regs[other].short && g.cost[other] < least {
				victims[i] = other
				least = g.cost[other]
			}
		}
		if victims[i] == r {
			return nil, errors.New("an instruction needs more registers than the machine has")
		}
	}
	return victims, nil
}
