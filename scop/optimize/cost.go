package optimize

import (
	"maps"
	"math"
	"slices"

	"github.com/facet/facet/internal/simd"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/target"
	"github.com/facet/facet/scop"
)

// The cost model counts cycles for one instance of a statement on an out-of-order core, for arrays
// that do not fit in its caches. It is coarse: it has to rank loop orders, and to tell a gain of a
// quarter from none.
const (
	missCycles      = 3.0  // an access that touches a new cache line each time
	byteCycles      = 0.08 // a byte streamed from beyond the L2 cache
	freshByteCycles = 0.25 // a byte of a page that the kernel has to provide, shared by its writer and reader
	loopCycles      = 0.3
	branchCycles    = 1.0 // a guard, in scalar code
	gatherCycles    = 1.2 // one lane, loaded or stored by itself
	forwardCycles   = 5.0 // a load of what was just stored
	// tripsPerLoop is how much more often a statement runs for each further loop around it.
	tripsPerLoop = 64
)

// A profile is what a statement's operations cost, wherever its loops go.
type profile struct {
	target target.Target
	ops    float64 // arithmetic operations
	work   float64 // cycles that they keep the execution units busy
	// chain is the longest path from a load of a written array to a store, in registers; latency is
	// that of a recurrence along it in a plain loop.
	chain, latency float64
	guards         float64
	// temporaries counts the registers that the operations need besides their operands.
	temporaries int
	widest      int // bits
	floats      bool
	vectors     bool // the source already has vector operations
}

// timing returns the cycles until an operation's result is ready, and until the next can start.
func timing(op *scop.Op) (latency, interval float64) {
	in := op.Instr
	switch intrinsic := in.Intrinsic(); {
	case in.Op == ir.OpFDiv:
		return 13, 4.5
	case intrinsic == "sqrt" || simd.IsSqrt(in):
		return 20, 8
	case !simd.Widens(in) && in.IsCall():
		return 40, 20
	case in.Op == ir.OpSDiv, in.Op == ir.OpUDiv, in.Op == ir.OpSRem, in.Op == ir.OpURem:
		if _, constant := op.Args[1].Value.(*ir.Const); constant {
			return 7, 1.5
		}
		return 14, 7
	case intrinsic == "fmuladd":
		return 4, 0.5
	case op.Type.IsFloat(), in.Op == ir.OpMul:
		return 3, 0.35
	case intrinsic != "":
		return 1.5, 0.4
	}
	return 0.7, 0.25
}

func newProfile(s *stmt, t target.Target) profile {
	p := profile{target: t, widest: 8}
	var guards []*scop.Op
	ready := map[*scop.Op]float64{}
	for _, op := range s.Body {
		start, onChain := 0.0, false
		for _, arg := range op.Args {
			if at, ok := ready[arg]; ok {
				start, onChain = max(start, at), true
			}
		}
		if op.Guard != nil && !slices.Contains(guards, op.Guard) {
			guards = append(guards, op.Guard)
			p.guards++
		}
		p.vectors = p.vectors || op.Type.IsVector()
		switch op.Kind {
		case scop.Load:
			onChain = slices.ContainsFunc(s.accesses, func(w *access) bool { return w.writes() && w.Access.Array == op.Access.Array })
		case scop.Store:
			p.chain, p.floats, p.widest = max(p.chain, start), p.floats || op.Type.IsFloat(), max(p.widest, op.Type.Bits())
		case scop.Compute:
			latency, interval := timing(op)
			p.ops, p.work, start = p.ops+1, p.work+interval, start+latency
		}
		if onChain {
			ready[op] = start
		}
	}
	p.latency, p.temporaries = p.chain, 1+min(int(p.ops)/2, 3)
	if t.SimpleBackEnd {
		p.latency += forwardCycles
		p.temporaries++
	}
	return p
}

func typeBytes(t ir.Type) int {
	if t.Bits() == 0 {
		return 8
	}
	return (t.Bits() + 7) / 8
}

func (s *stmt) varying(d direction) map[*scop.Op]bool {
	return simd.Varying(s.Stmt, func(op *scop.Op) bool {
		if i := slices.IndexFunc(s.accesses, func(a *access) bool { return a.Op == op }); i >= 0 {
			return s.accesses[i].along(d) != still
		}
		for dim, step := range d {
			if step != 0 && op.Affine.InvolvesDim(dim) {
				return true
			}
		}
		return false
	})
}

// lanes returns how many instances along d run in one vector; with single, in one register.
func (s *stmt) lanes(d direction, single bool) int {
	if d == nil {
		return 1
	}
	return simd.Lanes(s.Stmt, s.varying(d), s.body.target, single)
}

// scalarCycles is the time that an instance keeps the core busy, in a loop along d.
func (s *stmt) scalarCycles(d direction) float64 {
	cycles := s.body.work
	for _, a := range s.accesses {
		if a.along(d) != still {
			cycles += 0.35
		}
	}
	if s.body.guards > 0 {
		cycles *= 0.6 // scalar code skips what a guard rules out
	}
	return cycles + loopCycles + s.body.guards*branchCycles
}

// vectorCycles is the same for a vector loop. What has no vector form runs lane by lane.
func (s *stmt) vectorCycles(d direction) float64 {
	lanes := float64(s.lanes(d, false))
	if lanes == 1 {
		return math.Inf(1)
	}
	cycles := (loopCycles + s.body.guards*branchCycles) / lanes
	for _, op := range s.Body {
		if op.Kind != scop.Compute {
			continue
		}
		_, interval := timing(op)
		if interval < 7 || op.Instr.Intrinsic() == "sqrt" || simd.IsSqrt(op.Instr) {
			cycles += interval / lanes
		} else {
			cycles += interval + 2
		}
	}
	for _, a := range s.accesses {
		switch motion := a.along(d); {
		case motion == contiguous:
			cycles += 0.5 / lanes
		case motion != still && a.Guard != nil:
			cycles += 2*gatherCycles + branchCycles
		case motion != still:
			cycles += gatherCycles
		}
	}
	return cycles
}

// sweeps returns one access for each array and way in which a loop along d moves through it. A
// vector that goes with each row of a matrix stays in the cache, and does not count.
func (s *stmt) sweeps(d direction) (sweeps []*access) {
	matrix := slices.ContainsFunc(s.accesses, func(a *access) bool { return a.along(d) != still && a.Access.Array.Dims > 1 })
	for _, a := range s.accesses {
		if a.along(d) != still && (!matrix || a.Access.Array.Dims > 1) && !slices.ContainsFunc(sweeps, func(b *access) bool {
			return a.Access.Array == b.Access.Array && (a.along(d) == acrossRows) == (b.along(d) == acrossRows)
		}) {
			sweeps = append(sweeps, a)
		}
	}
	return sweeps
}

func (a *access) memoryCycles(d direction) float64 {
	if a.along(d) == acrossRows {
		return missCycles
	}
	return byteCycles * float64(a.bytes)
}

// streamCycles is the time to bring in the rows that a loop along d sweeps.
func (s *stmt) streamCycles(d direction) (cycles float64) {
	for _, a := range s.sweeps(d) {
		if a.along(d) != acrossRows {
			cycles += a.memoryCycles(d)
		}
	}
	return cycles
}

// memoryCycles is the time spent waiting for memory, in a loop along d.
func (s *stmt) memoryCycles(d direction) (cycles float64) {
	for _, a := range s.sweeps(d) {
		cycles += a.memoryCycles(d)
		if array := a.Access.Array; array.Kind == scop.Temp && array.Dims == s.Domain.Dims() {
			cycles += freshByteCycles * float64(a.bytes)
		}
	}
	return cycles
}

// weight is how often s runs for each instance of the deepest statements.
func (p *planner) weight(s *stmt) float64 {
	return math.Pow(tripsPerLoop, float64(s.extent-p.deepest))
}

// baseline predicts the cycles of an instance of s as the source has it, compiled without facet,
// given whether its innermost loop carries a dependence, and one that is no reduction.
func (p *planner) baseline(s *stmt, recurs, blocked bool) float64 {
	d := s.original
	if d == nil {
		return s.scalarCycles(nil)
	}
	// Statements in one loop share its cost, and the rows that they sweep.
	share := 1 / float64(len(s.neighbours))
	cycles := s.scalarCycles(d) - (1-share)*loopCycles
	if recurs {
		latency := s.body.latency
		if share < 1 && !p.opts.Target.SimpleBackEnd && slices.ContainsFunc(s.accesses, func(a *access) bool { return a.writes() && a.Instr != nil }) {
			latency += forwardCycles // the neighbours' stores might overlap, so the value goes through memory
		}
		cycles = max(cycles, latency*share)
	}
	if !blocked && p.easy(s) {
		cycles = min(cycles, s.vectorCycles(d))
		if recurs && s.narrowest(d) < 4 {
			// It has single instructions for sums of products, and of differences, of narrow integers.
			return cycles * float64(s.narrowest(d)) / 8
		}
	}
	for _, a := range s.sweeps(d) {
		if a.Access.Array.Kind == scop.Temp {
			continue // the source has a register for it
		}
		users := 0.0
		for _, other := range s.sharers(a.along(d)) {
			if len(accessesTo(other.Stmt, a.Access.Array)) > 0 {
				users++
			}
		}
		cycles += a.memoryCycles(d) / users
	}
	return cycles
}

// easy reports whether the back end vectorizes s by itself, dependences permitting. LLVM does for an
// innermost loop over rows, unless it has guards, calls or parts that it cannot tell apart.
func (p *planner) easy(s *stmt) bool {
	return !p.opts.Target.SimpleBackEnd && !s.part && s.body.guards == 0 &&
		!slices.ContainsFunc(s.accesses, func(a *access) bool { return a.along(s.original) == acrossRows }) &&
		!slices.ContainsFunc(s.Body, func(op *scop.Op) bool { return op.Kind == scop.Compute && !simd.Widens(op.Instr) })
}

// narrowest returns the bytes of the smallest element that a loop along d sweeps.
func (s *stmt) narrowest(d direction) int {
	bytes := math.MaxInt
	for _, a := range s.sweeps(d) {
		bytes = min(bytes, a.bytes)
	}
	return bytes
}

// sharers returns the statements of the source that find in the cache what s brings there. A row
// stays there from one innermost loop to the next.
func (s *stmt) sharers(m motion) []*stmt {
	if m == acrossRows || len(s.around) < 2 || s.part {
		return s.neighbours
	}
	return slices.DeleteFunc(slices.Collect(maps.Keys(s.around[len(s.around)-2])), func(o *stmt) bool { return len(o.around) != len(s.around) })
}

// gain predicts the speed-up of a plan over the source.
func (p *planner) gain(pl plan) float64 {
	before := 0.0
	for _, s := range p.under(pl.node) {
		before += p.weight(s) * s.baseline
	}
	if pl.cycles <= 0 {
		return 0
	}
	return before / pl.cycles
}

func (p *planner) whyNoGain(best plan) string {
	if best.done&vectorized != 0 && !p.opts.Target.SimpleBackEnd {
		return "the best legal order was predicted to be no faster than what LLVM makes of the loops as they are"
	}
	return "no legal order of the loops was predicted to be faster: iterations depend on each other, or step unevenly through memory"
}
