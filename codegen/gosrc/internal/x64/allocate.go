package x64

import (
	"cmp"
	"errors"
	"math"
	"math/bits"
	"slices"
)

// Machine registers that may be handed out, by encoding. SP is not among them, nor is BP, which profilers follow.
const (
	generalRegisters uint16 = 0xffff &^ (1<<4 | 1<<5)
	vectorRegisters  uint16 = 0xffff
)

// maxRegs bounds the interference matrix at 32 MB.
const maxRegs = 1 << 14

// Finish removes dead code, with the parameters that only it read, and gives every value a machine register.
//
// It colours the interference graph optimistically (Briggs), after merging the ends of every copy that do not
// interfere. A value that gets no colour lives in memory throughout, and the colouring starts again.
func (f *Func) Finish() error {
	for _, b := range f.Blocks {
		b.Instrs, b.Test = append(b.Instrs, b.Test...), nil
	}
	for f.removeDeadCode(); f.removeDeadComparisons(); {
		f.removeDeadCode()
	}
	f.removeUnreadParams()
	for first := true; len(f.regs) <= maxRegs; first = false {
		g := f.interference()
		if first {
			f.coalesce(g)
			g = f.interference()
		}
		colours, uncoloured := g.colour()
		if len(uncoloured) == 0 {
			f.renameAll(func(r Reg) Reg { return Reg(colours[r]) + 1 })
			f.threadJumps()
			return nil
		}
		f.spill(g.victims(uncoloured))
	}
	return errors.New("too many values for the register allocator")
}

func (f *Func) removeUnreadParams() {
	read := map[string]bool{}
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			if len(in.Args) > 0 && in.Args[0].kind == inArguments {
				read[in.Args[0].symbol] = true
			}
		}
	}
	f.Params = slices.DeleteFunc(f.Params, func(p Slot) bool { return !read[p.Name] })
}

// renameAll renames registers, and drops the copies that this makes needless.
func (f *Func) renameAll(to func(Reg) Reg) {
	for _, b := range f.Blocks {
		for i := range b.Instrs {
			b.Instrs[i].rename(to)
		}
	}
	f.deleteInstrs(func(in Instr) bool { return in.Role == copies && in.Args[0].reg == in.Args[1].reg })
}

// A graph joins the registers that are live at once.
type graph struct {
	regs   []regInfo
	edges  []regSet  // nil for a register that does not occur
	cost   []float64 // of keeping the register in memory
	copies []copyEdge
}

type copyEdge struct {
	from, to Reg
	depth    int
}

func (f *Func) interference() *graph {
	g := &graph{regs: f.regs, edges: make([]regSet, len(f.regs)), cost: make([]float64, len(f.regs))}
	occur := func(r Reg) {
		if g.edges[r] == nil {
			g.edges[r] = f.newSet()
		}
	}
	f.walkBack(func(b *Block, in *Instr, live regSet) {
		weight := math.Pow(16, float64(b.Depth))
		var source Reg
		if in.Role == copies {
			source = in.Args[0].reg
			g.copies = append(g.copies, copyEdge{source, in.dest(), b.Depth})
		}
		in.eachUse(func(r Reg) {
			occur(r)
			g.cost[r] += weight
		})
		in.eachDef(func(def Reg) {
			occur(def)
			if !f.regs[def].home.IsMem() {
				g.cost[def] += 2 * weight
			}
			for r := range live.all() {
				if r != def && r != source && f.regs[r].isVector() == f.regs[def].isVector() {
					occur(r)
					g.join(r, def)
				}
			}
		})
	})
	return g
}

func (g *graph) join(a, b Reg) {
	g.edges[a].add(b)
	g.edges[b].add(a)
}

// coalesce merges the ends of copies, innermost loops first.
func (f *Func) coalesce(g *graph) {
	merged := make([]Reg, len(f.regs))
	find := func(r Reg) Reg {
		for merged[r] != 0 {
			r = merged[r]
		}
		return r
	}
	fixed := func(r Reg) bool { return r < firstVirtual || f.regs[r].home.IsMem() }
	slices.SortStableFunc(g.copies, func(a, b copyEdge) int { return cmp.Compare(b.depth, a.depth) })
	for _, c := range g.copies {
		from, to := find(c.from), find(c.to)
		// A narrow copy of a wide register equals it only in part, so the two cannot share a spill slot.
		if from == to || fixed(from) || fixed(to) || g.edges[from].has(to) || f.regs[from].bytes != f.regs[to].bytes {
			continue
		}
		merged[from] = to
		for r := range g.edges[from].all() {
			g.join(r, to)
		}
	}
	f.renameAll(find)
}

func (g *graph) available(r Reg) uint16 {
	if g.regs[r].isVector() {
		return vectorRegisters
	}
	return generalRegisters
}

// order lists the registers so that each has few neighbours after it. Where none is left that has, the one that is
// cheapest to spill comes next.
func (g *graph) order() []Reg {
	degree := make([]int, len(g.regs))
	taken := make([]bool, len(g.regs))
	var all, order []Reg
	easy := func(r Reg) bool { return degree[r] < bits.OnesCount16(g.available(r)) }
	take := func(r Reg) {
		taken[r] = true
		order = append(order, r)
	}
	for r := firstVirtual; int(r) < len(g.regs); r++ {
		if g.edges[r] == nil {
			continue
		}
		all = append(all, r)
		for range g.edges[r].all() {
			degree[r]++
		}
		if easy(r) {
			take(r)
		}
	}
	for next := 0; next < len(all); next++ {
		if next == len(order) {
			cheapest, least := Reg(0), math.Inf(1)
			for _, r := range all {
				price := g.cost[r] / float64(degree[r])
				if g.regs[r].short {
					price = math.MaxFloat64
				}
				if !taken[r] && price < least {
					cheapest, least = r, price
				}
			}
			take(cheapest)
		}
		for r := range g.edges[order[next]].all() {
			if degree[r]--; r >= firstVirtual && !taken[r] && easy(r) {
				take(r)
			}
		}
	}
	return order
}

// colour returns each register's encoding, and the registers for which none was left.
func (g *graph) colour() (colours []int8, uncoloured []Reg) {
	colours = slices.Repeat([]int8{-1}, len(g.regs))
	colours[AX], colours[DX] = 0, 2
	partners := make([][]Reg, len(g.regs))
	for _, c := range g.copies {
		partners[c.from] = append(partners[c.from], c.to)
		partners[c.to] = append(partners[c.to], c.from)
	}
	for _, r := range slices.Backward(g.order()) {
		free := g.available(r)
		for other := range g.edges[r].all() {
			if colours[other] >= 0 {
				free &^= 1 << colours[other]
			}
		}
		if free == 0 {
			uncoloured = append(uncoloured, r)
			continue
		}
		colours[r] = int8(bits.TrailingZeros16(free))
		for _, partner := range partners[r] {
			if c := colours[partner]; c >= 0 && free>>c&1 != 0 {
				colours[r] = c
			}
		}
	}
	return colours, uncoloured
}

// victims returns the registers to spill: the uncoloured ones, or for one that is already short, its cheapest neighbour.
func (g *graph) victims(uncoloured []Reg) []Reg {
	for i, r := range uncoloured {
		if !g.regs[r].short {
			continue
		}
		least := math.Inf(1)
		for other := range g.edges[r].all() {
			if !g.regs[other].short && g.cost[other] < least {
				uncoloured[i], least = other, g.cost[other]
			}
		}
	}
	return uncoloured
}
