package transform

import (
	"slices"

	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/loops"
)

// A rotation is the variables of a loop that come back to their first values every few iterations. In
//
//	for (t = 0; t < steps; t++) { step(next, now); swap(now, next); }
//
// the period is two. With two steps in each iteration, and the test between them, both pointers are fixed.
type rotation struct {
	loop   *loops.Loop
	phis   []*ir.Instr
	period int
	// residues has the remainders of a counter that choose a buffer, each with its values in the first iterations.
	residues map[*ir.Instr][]int64
}

const maxPeriod = 3

// rotationOf has the period one if there is nothing to gain.
func rotationOf(l *loops.Loop, forest *loops.Forest) rotation {
	r := rotation{loop: l, period: 1, residues: map[*ir.Instr][]int64{}}
	if len(l.Children) == 0 {
		return r
	}
	for phi := range l.Header.Phis() {
		own := periodOf(phi, l)
		if own > 0 && (phi.Type().IsPtr() || phi.Type().IsInt()) && r.admit(own) {
			r.phis = append(r.phis, phi)
		}
		if first, ok := ir.AsInt(firstValue(phi, l)); ok && first >= 0 && first <= maxPlace/2 && isWord(phi.Type()) && unitStep(phi, l) == 1 {
			r.findResidues(phi, first, canWrap(phi.IncomingFor(l.Latch()).(*ir.Instr)), forest)
		}
	}
	return r
}

// admit makes the period a multiple of another, unless it would get too long.
func (r *rotation) admit(period int) bool {
	common := r.period * period / int(num.GCD(int64(r.period), int64(period)))
	if common <= maxPeriod {
		r.period = common
	}
	return common <= maxPeriod
}

// findResidues looks for the likes of t % 2 and (t + 1) & 1. Sum is a counter t, or t plus a constant, and starts at first.
func (r *rotation) findResidues(sum *ir.Instr, first int64, mayWrap bool, forest *loops.Forest) {
	for _, use := range sum.Uses() {
		in := use.User
		if use.Index != 0 || !in.Op.IsBinary() || forest.Of(in.Block()) != r.loop {
			continue
		}
		c, ok := ir.AsInt(in.Arg(1))
		var period int64
		switch {
		case !ok || c < 1 || c > maxPeriod:
		case in.Op == ir.OpAdd && sum.Op == ir.OpPhi:
			r.findResidues(in, first+c, mayWrap || canWrap(in), forest)
		case in.Op == ir.OpAnd && c == 1, in.Op == ir.OpURem && c == 2:
			period = 2
		case (in.Op == ir.OpSRem || in.Op == ir.OpURem) && !mayWrap:
			period = c
		}
		if period > 0 && choosesPointer(in, 4) && r.admit(int(period)) {
			r.residues[in] = []int64{first % period, (first + 1) % period, (first + 2) % period}
		}
	}
}

// canWrap reports whether a sum with a counter from near zero might overflow. No loop makes 2^63 iterations.
func canWrap(sum *ir.Instr) bool { return sum.Type() != ir.I64 && !sum.Flags.Has(ir.NSW) }

// choosesPointer reports whether a select or a load of a pointer follows from in, after so many steps at most.
func choosesPointer(in *ir.Instr, steps int) bool {
	return steps > 0 && slices.ContainsFunc(in.Uses(), func(use ir.Use) bool {
		if op := use.User.Op; op == ir.OpSelect || op == ir.OpLoad {
			return use.User.Type().IsPtr()
		}
		return use.User.Op != ir.OpPhi && choosesPointer(use.User, steps-1)
	})
}

// periodOf returns after how many iterations a phi of the header has its first value again, or zero.
func periodOf(phi *ir.Instr, l *loops.Loop) int {
	if toggles(phi, l) {
		return 2
	}
	source := phi
	for period := 1; period <= maxPeriod; period++ {
		source = ir.AsInstr(source.IncomingFor(l.Latch()), ir.OpPhi)
		switch {
		case source == nil || source.Block() != l.Header:
			return 0
		case source == phi:
			return period
		}
	}
	return 0
}

// toggles reports whether a phi goes from x to c - x or to x ^ c, as the number of the current buffer does.
func toggles(phi *ir.Instr, l *loops.Loop) bool {
	next, ok := phi.IncomingFor(l.Latch()).(*ir.Instr)
	if !ok || next.Op != ir.OpXor && next.Op != ir.OpSub {
		return false
	}
	return next.Arg(1) == ir.Value(phi) && l.Invariant(next.Arg(0)) ||
		next.Op == ir.OpXor && next.Arg(0) == ir.Value(phi) && l.Invariant(next.Arg(1))
}

// unroll puts a whole period into each iteration. Every copy of the body keeps its exits.
func (r rotation) unroll() {
	l := r.loop
	preheader, latch := l.Preheader(), l.Latch()
	declarations := dropScopes(l)
	countUpwards(l)
	bodies := make([]ir.CloneMap, r.period) // the first is the loop itself
	for i := 1; i < r.period; i++ {
		copyLoop(l, &bodies[i])
	}
	for i := r.period - 1; i > 0; i-- {
		for _, b := range slices.Backward(l.Blocks()) {
			bodies[i].Block(b).MoveAfter(latch)
		}
		for _, declaration := range declarations {
			bodies[i].Value(declaration).(*ir.Instr).Erase()
		}
	}
	for i := range bodies {
		this, next := &bodies[i], &bodies[(i+1)%r.period]
		this.Block(latch).ReplaceSucc(this.Block(l.Header), next.Block(l.Header))
		if end := this.Block(latch).Term(); i+1 < r.period {
			end.Metadata = end.Metadata.With("llvm.loop", nil)
		}
	}
	for phi := range l.Header.Phis() {
		back := slices.Index(phi.IncomingBlocks(), latch)
		carried := phi.Arg(back)
		for i := range bodies {
			this, next := &bodies[i], bodies[(i+1)%r.period].Value(phi).(*ir.Instr)
			next.SetArg(back, this.Value(carried))
			next.SetIncomingBlock(back, this.Block(latch))
		}
	}
	for i := 1; i < r.period; i++ {
		bodies[i].Block(l.Header).RemovePhiEdge(preheader)
	}
	for _, b := range l.Blocks() {
		for in := range b.Instrs() {
			for i := range min(len(r.residues[in]), r.period) {
				bodies[i].Value(in).(*ir.Instr).ReplaceAllUsesWith(ir.Int(in.Type(), r.residues[in][i]))
			}
		}
	}
	for _, phi := range r.phis {
		replace(phi, phi.IncomingFor(preheader))
	}
}

// countUpwards turns the test of a loop such as while (steps--) into one of a counter against a limit. Once unrolled, a
// test with != would no longer show that the loop ends.
func countUpwards(l *loops.Loop) {
	exiting, _ := countedExit(l)
	if exiting == nil || exiting.Term().Op != ir.OpCondBr {
		return
	}
	branch := exiting.Term()
	test := ir.AsInstr(branch.Arg(0), ir.OpICmp)
	stays := l.Contains(branch.Succs()[0])
	if test == nil || !l.Invariant(test.Arg(1)) || stays && test.Pred != ir.NE || !stays && test.Pred != ir.EQ {
		return
	}
	for phi := range l.Header.Phis() {
		step := unitStep(phi, l)
		isNext := test.Arg(0) == phi.IncomingFor(l.Latch())
		if step == 0 || test.Arg(0) != ir.Value(phi) && !isNext || exiting != l.Header && exiting != l.Latch() {
			continue
		}
		t := phi.Type()
		b := ir.BuilderBefore(l.Preheader().Term())
		from, to := phi.IncomingFor(l.Preheader()), test.Arg(1)
		if isNext {
			from = b.Add(from, ir.Int(t, step))
		}
		if step < 0 {
			from, to = to, from
		}
		limit := b.Sub(to, from)
		trips := ir.NewInstr(ir.OpPhi, t)
		l.Header.Prepend(trips)
		b.SetBefore(l.Latch().Term())
		trips.AddIncoming(ir.Int(t, 0), l.Preheader())
		trips.AddIncoming(b.Add(trips, ir.Int(t, 1)), l.Latch())
		b.SetBefore(branch)
		goesOn := ir.ULT
		if !stays {
			goesOn = goesOn.Inverse()
		}
		branch.SetArg(0, b.ICmp(goesOn, trips, limit))
		return
	}
}

// unitStep returns 1 or -1 if each iteration adds that to a phi, and otherwise zero.
func unitStep(phi *ir.Instr, l *loops.Loop) int64 {
	next, ok := phi.IncomingFor(l.Latch()).(*ir.Instr)
	if !ok || next.Op != ir.OpAdd && next.Op != ir.OpSub || next.Arg(0) != ir.Value(phi) {
		return 0
	}
	switch step, _ := ir.AsInt(next.Arg(1)); {
	case step != 1 && step != -1:
		return 0
	case next.Op == ir.OpSub:
		return -step
	default:
		return step
	}
}
