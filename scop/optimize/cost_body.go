package optimize

import (
	"math"
	"slices"

	"github.com/facet/facet/internal/mathform"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/intrinsic"
	"github.com/facet/facet/ir/target"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/internal/motion"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/reduction"
	"github.com/facet/facet/scop/simd"
)

// A profile is what a statement's operations cost, wherever its loops go.
type profile struct {
	target target.Target
	compiler
	ops  int     // arithmetic operations
	work float64 // cycles that they keep the execution units busy
	// latency is the longest path from a load of a written array to a store, in registers.
	latency float64
	guards  []*scop.Op
	// temporaries counts the registers that the operations need besides their operands.
	temporaries int
	widest      int // bits
	floats      bool
	vectors     bool // the source already has vector operations
}

func isSquareRoot(in *ir.Instr) bool { return in.Intrinsic() == intrinsic.Sqrt || simd.IsSqrt(in) }

func timing(core target.Core, op *scop.Op) target.Timing {
	in := op.Instr
	switch id := in.Intrinsic(); {
	case simd.IsPair(op) && op.Guard != nil, in.Op == ir.OpExtractValue, in.Op == ir.OpGEP:
		return target.Timing{}
	case in.Op == ir.OpFDiv:
		return core.FloatDivide
	case isSquareRoot(in):
		return core.SquareRoot
	case !simd.Widens(in) && in.IsCall(), mathform.Of(in) != nil, in.Op == ir.OpFRem:
		return core.Call
	case in.Op.IsDivision() && simd.HasConstantDivisor(op):
		return core.DivideByConstant
	case in.Op.IsDivision():
		return core.Divide
	case id == intrinsic.FMulAdd, id == intrinsic.FMA:
		return core.MultiplyAdd
	case op.Type.IsFloat():
		return core.Float
	case in.Op == ir.OpMul:
		return core.Multiply
	case id != intrinsic.None:
		return core.Intricate
	case in.Op == ir.OpTrunc, in.Op == ir.OpFreeze:
		return target.Timing{}
	}
	return core.Simple
}

func newProfile(s *stmt, t target.Target) profile {
	p := profile{target: t, compiler: compilerOf(t), widest: 8}
	ready := map[*scop.Op]float64{} // when each result on the path from a written array is there
	for _, op := range s.Body {
		start := 0.0
		onPath := false
		for _, arg := range op.Args {
			if at, ok := ready[arg]; ok {
				start = max(start, at)
				onPath = true
			}
		}
		if op.Guard != nil && !slices.Contains(p.guards, op.Guard) {
			p.guards = append(p.guards, op.Guard)
		}
		p.vectors = p.vectors || op.Type.IsVector()
		switch op.Kind {
		case scop.Load:
			onPath = s.accesses.Any(func(w *motion.Access) bool { return w.Writes() && w.Array() == op.Access.Array })
		case scop.Store:
			p.latency = max(p.latency, start)
			p.floats = p.floats || op.Type.IsFloat()
			p.widest = max(p.widest, op.Type.Bits())
		case scop.Compute:
			time := timing(t.Core, op)
			p.ops++
			p.work += time.Interval
			start += time.Latency
		}
		if onPath {
			ready[op] = start
		}
	}
	p.temporaries = 1 + min(p.ops/2, 3)
	if t.SimpleBackEnd {
		p.temporaries++
	}
	return p
}

// lanes returns how many instances along d run in one vector; with single, in one register.
func (s *stmt) lanes(d motion.Direction, single bool) int {
	if d == nil {
		return 1
	}
	return simd.Lanes(s.Stmt, s.accesses.Varying(s.Stmt, d), s.body.target, single)
}

// laneLimit returns the lanes of a loop along d if it must not fill the target's vectors, and otherwise zero.
// A loop that goes across rows needs an address for each lane, and has to fit the side of a tile.
func (s *stmt) laneLimit(d motion.Direction) int {
	const mostGathered = transposeSide / 2
	if s.lanes(d, false) > mostGathered && s.goesAcrossRows(d) {
		return mostGathered
	}
	return 0
}

// loopLanes is the lanes of a vector loop along d, in which integers may be narrowed.
func (s *stmt) loopLanes(d motion.Direction) int {
	if limit := s.laneLimit(d); limit > 0 {
		return limit
	}
	lanes := s.lanes(d, false)
	if lanes == 1 || !s.body.target.SimpleBackEnd {
		return lanes
	}
	varying := s.accesses.Varying(s.Stmt, d)
	sums := slices.DeleteFunc(reduction.Find(s.Stmt, true), func(r reduction.Reduction) bool { return varying[r.Load] })
	for _, r := range sums {
		varying[r.Load] = true
	}
	return simd.Narrow([]*scop.Stmt{s.Stmt}, varying, sums).Lanes(lanes, s.body.target)
}

// repeats reports whether each vector of a loop along d reads the same elements of an array.
func (s *stmt) repeats(a *motion.Access, d motion.Direction, lanes int64) bool {
	if a.Along(d) != motion.AlongRow || !simd.IsPlainRead(a.Op) || a.Rows[len(a.Rows)-1] != nil {
		return false
	}
	later := make([]iset.PwAff, len(d))
	for dim, step := range d {
		later[dim] = iset.Var(s.space, dim).AddConstant(step * lanes)
	}
	subscript := a.Access.Subscripts[len(a.Rows)-1]
	const steps = 5000
	same, err := subscript.IsEqual(iset.NewBudget(steps), subscript.Pullback(s.space, later))
	return same && err == nil && subscript.Pieces() == 1
}

// scalarCycles is the time that an instance keeps the core busy, in a loop along d.
func (s *stmt) scalarCycles(d motion.Direction) float64 {
	core := s.body.target.Core
	cycles := s.body.work + s.body.trip + float64(len(s.body.guards))*core.Branch
	for _, a := range s.accesses {
		if a.Along(d) != motion.Still {
			cycles += core.Access
		}
	}
	return max(cycles, minTrip)
}

// loopCycles is scalarCycles in a loop that facet wrote around s and so many statements in all.
func (s *stmt) loopCycles(d motion.Direction, stmts int) float64 {
	return s.scalarCycles(d) + (s.body.newTrip-s.body.trip)/float64(stmts)
}

// minTrip is an iteration of a loop that is not unrolled: one taken branch.
const minTrip = 1

// vectorCycles is the same for a vector loop. What has no vector form runs lane by lane.
func (s *stmt) vectorCycles(d motion.Direction, v view) float64 {
	lanes := float64(s.loopLanes(d))
	if lanes == 1 {
		return math.Inf(1)
	}
	// Short vectors go in pairs, which saves only the loop's own instructions.
	perRegister := lanes
	if s.body.target.VectorBits < 256 && !s.body.target.SimpleBackEnd {
		perRegister = float64(s.lanes(d, true))
	}
	varying := s.accesses.Varying(s.Stmt, d)
	cycles := s.body.trip / lanes
	counts := func(*scop.Op) bool { return true }
	if v != asWritten && s.isSifted(d, varying) {
		// What is behind the gate runs only where the source runs it, and is priced on neither side.
		counts = simd.Gate(s.Stmt).Needs
		cycles += siftLoss + 2*s.body.target.Core.Branch/lanes
	}
	for _, op := range s.Body {
		if op.Kind == scop.Compute && varying[op] && counts(op) {
			cycles += s.laneWork(op, perRegister)
		}
	}
	for _, a := range s.accesses {
		if !counts(a.Op) || v != asWritten && s.repeats(a, d, int64(lanes)) {
			continue
		}
		// The data may be such that the source's masks cost nothing, and LLVM can often do without those of loads.
		masked := varying[a.Guard] && (v != asWritten || a.Writes() && !s.hasMasks(a))
		cycles += s.laneAccess(a, a.Along(d), masked, perRegister) + s.indexCyclesOf(a, varying)
	}
	return max(cycles, minTrip/lanes)
}

// foldingCycles adds to the time of a vector loop along d that of its sums, which take one lane at a time.
func (s *stmt) foldingCycles(d motion.Direction, vector float64) float64 {
	core := s.body.target.Core
	varying := s.accesses.Varying(s.Stmt, d)
	wait := 0.0
	for _, r := range reduction.Find(s.Stmt, true) {
		if !r.Rounds() || varying[r.Load] {
			continue
		}
		chain := 0.0
		for _, op := range r.Steps[1 : len(r.Steps)-1] {
			chain += timing(core, op).Latency
			vector += timing(core, op).Interval + core.Lane*float64(len(op.Args)-1)/2
		}
		wait = max(wait, chain)
	}
	return max(vector, wait) + competing*min(vector, wait)
}

// indexCycles is working out a subscript from data for one lane.
func (s *stmt) indexCycles() float64 {
	return s.body.target.Core.Lane + s.body.target.Core.Simple.Interval*float64(len(simd.IndexOps(s.Stmt)))/2
}

// indexCyclesOf is that for an access whose lanes each have such a subscript, and otherwise zero.
func (s *stmt) indexCyclesOf(a *motion.Access, varying map[*scop.Op]bool) float64 {
	if !slices.ContainsFunc(simd.Locators(a.Op), func(index *scop.Op) bool { return varying[index] }) {
		return 0
	}
	return s.indexCycles()
}

// siftLoss is the cycles for each lane that finding the selected ones may cost.
const siftLoss = 0.3

func (s *stmt) isSifted(d motion.Direction, varying map[*scop.Op]bool) bool {
	isScattered := func(op *scop.Op) bool {
		return s.accesses.Any(func(a *motion.Access) bool { return a.Op == op && a.Along(d) > motion.Contiguous })
	}
	isSum := s.accesses.Any(func(a *motion.Access) bool { return a.Writes() && a.Along(d) == motion.Still })
	return !isSum && s.lanes(d, false) <= simd.MaxSifted && simd.Sifts(s.Stmt, varying, s.body.target, isScattered)
}

// The instructions that stand in for a vector operation which processors lack.
const (
	wideMultiplySteps = 9 // of 64-bit integers, from three of 32, which fewer units can do than an addition
	divisionSteps     = 6 // by a constant
	byteMultiplySteps = 5 // of bytes, from two of 16 bits
	wideMinimumSteps  = 3
	conversionSteps   = 6 // of two integers to doubles, and of their quotient back
)

// laneWork returns an operation's cycles for each lane.
func (s *stmt) laneWork(op *scop.Op, lanes float64) float64 {
	core := s.body.target.Core
	in := op.Instr
	time := timing(core, op)
	isNarrowed := s.body.target.SimpleBackEnd && lanes*float64(max(op.Type.Bits(), op.Args[0].Type.Bits())) > float64(s.body.target.VectorBits)
	wide := op.Type == ir.I64 && !core.WideMultiply && !isNarrowed
	switch {
	case simd.IsPair(op) && op.Guard != nil:
		return 2 * core.Branch / lanes // it mends a NaN
	case in.Op == ir.OpExtractValue:
		return 0
	case mathform.Of(in) != nil:
		return float64(mathform.Of(in).Operations*64/op.Type.Bits()) * core.Float.Interval / lanes
	case simd.GoesByLane(op, core) && !isNarrowed:
		return time.Interval + 2*core.Lane // out of the vector, and back in
	case simd.DividesInDoubles(op):
		registers := max(64*lanes/float64(s.body.target.VectorBits), 1)
		return (registers*(core.FloatDivide.Interval*max(float64(s.body.target.VectorBits)/256, 1)+conversionSteps*core.Float.Interval) + divisionSteps*core.Simple.Interval) / lanes
	case simd.DividesInHalf(op) && !isNarrowed:
		return (3*divisionSteps*core.Simple.Interval + core.Branch) / lanes
	case in.Op.IsDivision():
		return divisionSteps * core.Simple.Interval / lanes
	case in.Op == ir.OpMul && wide:
		return wideMultiplySteps * core.Simple.Interval / lanes
	case in.Op == ir.OpMul && op.Type == ir.I8:
		return byteMultiplySteps * core.Simple.Interval / lanes
	case wide && (in.IsCall() || in.Op == ir.OpAShr):
		return wideMinimumSteps * core.Simple.Interval / lanes
	}
	return max(time.Interval, core.Simple.Interval) / lanes
}

func (s *stmt) hasMasks(a *motion.Access) bool { return s.body.target.Core.HasMasks(8 * a.Bytes()) }

// laneAccess returns the cycles of a load or store for each lane. Masked says that its guard differs among them.
func (s *stmt) laneAccess(a *motion.Access, moves motion.Kind, masked bool, lanes float64) float64 {
	core := s.body.target.Core
	switch {
	case moves == motion.Still && !masked:
		return 0
	case moves == motion.Still:
		return 2 * core.Branch / lanes
	case masked && moves != motion.Contiguous && int(lanes)*8*a.Bytes() > 256:
		return 4*core.Lane + core.Branch // each lane takes a shuffle across the register
	case masked && (moves != motion.Contiguous || !s.hasMasks(a)):
		return 2*core.Lane + core.Branch
	case moves != motion.Contiguous && a.Writes():
		return core.Lane
	case simd.IsLookup(a.Op) && a.Bytes() < 4:
		return core.LaneLoad + core.Lane
	case moves == motion.AcrossRows && a.Bytes() < 4 && s.body.target.SimpleBackEnd:
		return core.LaneLoad + s.body.rowAddress // such a lane goes through a general register
	case moves != motion.Contiguous:
		return core.LaneLoad
	case masked && a.Writes():
		// Only a vector whose lanes differ needs the mask, and there the source is apt to mispredict.
		return (core.MaskedStore/2 + 2*core.Branch) / lanes
	case masked:
		return 2 * (core.VectorAccess + core.Branch) / lanes
	}
	return core.VectorAccess / lanes
}
