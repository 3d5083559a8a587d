package machine

import (
	"cmp"
	"errors"
	"slices"
)

// maxRegs bounds the interference matrix at 128 MB.
const maxRegs = 1 << 15

// ErrTooLarge is the error for a function with more values than the allocator takes.
var ErrTooLarge = errors.New("too many values for the register allocator")

// Allocate removes dead code and gives every value a machine register. Any error but [ErrTooLarge] is the selector's bug.
//
// Two registers interfere if one is written while the other is live, that is, still to be read. Allocation colours the
// graph of these conflicts with machine registers, by Briggs's optimistic method. Take a machine with two registers:
//
//		a = load        live after it: a
//		b = load                       a b
//		c = load                       a b c
//		d = b + c                      a d
//		e = copy d                     a e
//		store a + e
//
//	 1. Coalesce. The ends of a copy become one register unless they interfere. So d is e, and the copy goes.
//	 2. Order. A register with fewer neighbours than there are colours will get one whatever they get, so it is set
//	    aside, which may make others easy. Here that is e. When none is easy, as in the triangle a b c, the one whose uses
//	    weigh least for each neighbour is set aside in hope. Say that is a.
//	 3. Colour, in the opposite order. Each takes a colour that its neighbours lack, if it can one that saves a copy.
//	    b and c take both, and none is left for a.
//	 4. Spill. What has no colour lives in memory: a is stored once it is written, and loaded where it is read, through
//	    registers that are too short-lived to be in the way. Then all starts again at step 2.
//
// An innermost loop that only reads a spilled value loads it once, in its preheader, into a register of its own. So
// what one loop needs never waits in memory for the sake of another. That register may be spilled in its turn.
func (f *Func) Allocate() error {
	for _, b := range f.Blocks {
		b.Instrs = append(b.Instrs, b.Test...)
		b.Test = nil
		for _, in := range b.Instrs {
			if err := in.check(); err != nil {
				return err
			}
		}
	}
	if len(f.regs) > maxRegs {
		return ErrTooLarge
	}
	defer func() { f.setMemory, f.unusedSets = nil, nil }()
	f.removeDeadCode()
	f.compact()
	f.coalesce(f.interference())
	f.compact()
	for len(f.regs) <= maxRegs {
		g := f.interference()
		colours, uncoloured := g.colour(g.order())
		if len(uncoloured) == 0 {
			f.renameAll(func(r Reg) Reg { return colours[r] })
			f.forwardSpills()
			f.layOut()
			return nil
		}
		victims, err := g.victims(uncoloured)
		if err != nil {
			return err
		}
		f.spill(victims)
	}
	return ErrTooLarge
}

// renameAll renames registers, and drops the copies that this makes needless.
func (f *Func) renameAll(to func(Reg) Reg) {
	for _, b := range f.Blocks {
		for i := range b.Instrs {
			b.Instrs[i].rename(to)
		}
	}
	f.deleteInstrs(func(in Instr) bool { return in.isCopy && in.Args[0].Base == in.Args[1].Base })
}

// compact numbers anew the registers that still occur. The graph is as large as the square of their count.
func (f *Func) compact() {
	old := f.regs
	firstVirtual := f.set.lastRegister() + 1
	f.regs = old[:firstVirtual] // no register moves up, so this overwrites only what has been read
	numbers := make([]Reg, len(old))
	for _, b := range f.Blocks {
		for i := range b.Instrs {
			b.Instrs[i].rename(func(r Reg) Reg {
				numbers[r] = r
				return r
			})
		}
	}
	for r := firstVirtual; int(r) < len(old); r++ {
		if numbers[r] != 0 {
			numbers[r] = Reg(len(f.regs))
			f.regs = append(f.regs, old[r])
		}
	}
	f.renameAll(func(r Reg) Reg { return numbers[r] })
}

// A graph joins the registers that interfere.
type graph struct {
	*Func
	edges  []regSet  // nil for a register that does not occur
	cost   []float64 // of keeping the register in memory
	copies []copyEdge
	near   regSet // named by an opcode with NamesNear
}

type copyEdge struct {
	from, to Reg
	weight   float64
}

func (f *Func) interference() *graph {
	g := &graph{Func: f, edges: make([]regSet, len(f.regs)), cost: make([]float64, len(f.regs)), near: f.newSet()}
	f.recycleSets()
	rows := f.newSets(len(f.regs))
	occur := func(r Reg) { g.edges[r] = rows[r] }
	ofClass := f.newSets(len(f.set.Files))
	for r, info := range f.regs {
		ofClass[info.class].add(Reg(r))
	}
	changes := f.changesOfLoops()
	charged := map[regInLoop]bool{}
	f.walkBack(func(b *Block, in *Instr, live regSet) {
		var source Reg // holds the same value, so it may share the register
		if in.isCopy {
			source = in.Args[0].Base
			g.copies = append(g.copies, copyEdge{source, in.Args[1].Base, b.Weight})
		}
		if in.Op.Has(NamesNear) {
			in.eachUse(g.near.add)
			in.eachDef(g.near.add)
		}
		in.eachUse(func(r Reg) {
			occur(r)
			switch key := (regInLoop{r, b.Preheader}); {
			case !f.loadsAhead(r, b, changes):
				g.cost[r] += b.Weight
			case !charged[key]:
				charged[key] = true
				g.cost[r] += b.Preheader.Weight
			}
		})
		in.eachDef(func(def Reg) {
			occur(def)
			if f.regs[def].home == nil {
				g.cost[def] += 2 * b.Weight // a store costs more than a load
			}
			metSource := g.edges[def].has(source)
			for i, word := range ofClass[f.regs[def].class] {
				g.edges[def][i] |= word & live[i]
			}
			g.edges[def].remove(def)
			if !metSource {
				g.edges[def].remove(source)
			}
		})
	})
	// So far, only the register that was written knows of each conflict.
	for r, neighbours := range g.edges {
		for other := range neighbours.all() {
			occur(other)
			g.edges[other].add(Reg(r))
		}
	}
	return g
}

func (g *graph) join(a, b Reg) {
	g.edges[a].add(b)
	g.edges[b].add(a)
}

// coalesce merges the ends of copies, those that run most often first.
func (f *Func) coalesce(g *graph) {
	merged := make([]Reg, len(f.regs))
	find := func(r Reg) Reg {
		for merged[r] != 0 {
			r = merged[r]
		}
		return r
	}
	isFixed := func(r Reg) bool { return f.regs[r].short || f.regs[r].home != nil }
	slices.SortStableFunc(g.copies, func(a, b copyEdge) int { return cmp.Compare(b.weight, a.weight) })
	for _, c := range g.copies {
		from := find(c.from)
		to := find(c.to)
		// A narrow copy of a wide register equals it only in part, so the two cannot share a spill slot.
		if from == to || isFixed(from) || isFixed(to) || g.edges[from].has(to) || f.regs[from].bytes != f.regs[to].bytes {
			continue
		}
		merged[from] = to
		for r := range g.edges[from].all() {
			g.join(r, to)
		}
	}
	f.renameAll(find)
}
