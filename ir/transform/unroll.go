package transform

import (
	"slices"

	"github.com/facet/facet/internal/pragma"
	"github.com/facet/facet/internal/scev"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/alias"
	"github.com/facet/facet/ir/analysis/dom"
	"github.com/facet/facet/ir/analysis/effects"
	"github.com/facet/facet/ir/analysis/loops"
)

const (
	maxUnrolledTrips = 7 // from eight on, a loop fills a vector itself
	// A loop over a local array of sums, which the author has blocked by hand, may be longer.
	maxBlockedTrips = 16
	maxUnrolledSize = 512 // instructions, which leaves room for a 5 x 5 filter
)

// UnrollSmallLoops replaces short innermost loops of constant length, such as the taps of a filter,
// by copies of their bodies, so that the loop around them becomes innermost. Outermost loops stay.
// It expects the output of Cleanup, restores that form, and returns where the removed loops were.
func UnrollSmallLoops(f *ir.Func) (removed []ir.Pos) {
	if f == nil || f.Attrs.Has("optsize") || f.Attrs.Has("minsize") {
		return nil
	}
	apply(f, func(f *ir.Func) {
		for range maxRounds {
			plans := planUnrolling(f)
			if len(plans) == 0 {
				return
			}
			for _, p := range plans {
				removed = append(removed, p.loop.Pos())
				p.unroll()
			}
			cleanup(f)
		}
	})
	return removed
}

type unrolling struct {
	loop      *loops.Loop
	exiting   *ir.Block
	backedges int64
}

func planUnrolling(f *ir.Func) []unrolling {
	forest := loops.New(f, dom.New(f))
	var plans []unrolling
	blocked := blockedSums(forest)
	for _, l := range forest.All {
		if l.Parent == nil || len(l.Children) > 0 || l.Preheader() == nil || l.Latch() == nil || forbidsUnrolling(l) {
			continue
		}
		size, copyable := copyCost(l)
		exiting, exit := countedExit(l)
		if !copyable || size > maxUnrolledSize || exiting == nil || exiting.Term().Op != ir.OpCondBr || testsStridedWindow(l, exiting) {
			continue
		}
		most := int64(maxUnrolledTrips)
		if slices.ContainsFunc(localArrays(l), func(array ir.Value) bool { return blocked[array] }) {
			most = maxBlockedTrips
		}
		count, ok := scev.BackedgeCount(forest, l, exit, most)
		if !ok {
			continue
		}
		trips := count
		if exiting == l.Latch() {
			trips++
		}
		if trips <= most && trips*int64(size) <= maxUnrolledSize {
			plans = append(plans, unrolling{l, exiting, count})
		}
	}
	return plans
}

// testsStridedWindow reports whether l branches on a sum like 2*x + k, of its counter k and a multiple of an outer one, as a
// window of pooling does at the edge of an image. In the loop that test is just a bound, while copies would need masks for
// loads with gaps.
func testsStridedWindow(l *loops.Loop, exiting *ir.Block) bool {
	const reach = 5
	isOwn := func(in *ir.Instr) bool { return in.Op == ir.OpPhi && in.Block() == l.Header }
	isScaled := func(in *ir.Instr) bool {
		return (in.Op == ir.OpMul || in.Op == ir.OpShl) && l.Invariant(in.Arg(0)) && l.Invariant(in.Arg(1)) &&
			slices.ContainsFunc(integersBehind(in, 2), func(source *ir.Instr) bool { return source.Op == ir.OpPhi })
	}
	return slices.ContainsFunc(l.Blocks(), func(b *ir.Block) bool {
		if b == exiting || b.Term().Op != ir.OpCondBr || slices.ContainsFunc(b.Succs(), func(s *ir.Block) bool { return !l.Contains(s) }) {
			return false
		}
		sources := integersBehind(b.Term().Arg(0), reach)
		return slices.ContainsFunc(sources, isOwn) && slices.ContainsFunc(sources, isScaled)
	})
}

// integersBehind lists v, and the integers from which so many operations or fewer compute it.
func integersBehind(v ir.Value, steps int) []*ir.Instr {
	in, ok := v.(*ir.Instr)
	if !ok || !in.Type().IsInt() {
		return nil
	}
	all := []*ir.Instr{in}
	if steps > 0 && (in.Op.IsBinary() || in.Op.IsCast() || in.Op == ir.OpICmp || in.Op == ir.OpSelect && in.Type() == ir.I1) {
		for _, arg := range in.Args() {
			all = append(all, integersBehind(arg, steps-1)...)
		}
	}
	return all
}

// blockedSums returns the local arrays that an innermost loop updates while it walks across the rows of another. No vectorizer
// has a use for that loop, and once all such loops are unrolled the elements are variables.
func blockedSums(forest *loops.Forest) map[ir.Value]bool {
	arrays := map[ir.Value]bool{}
	for _, l := range forest.All {
		if len(l.Children) == 0 && slices.ContainsFunc(slices.Collect(l.Header.Phis()), func(phi *ir.Instr) bool { return picksRow(phi, 4) }) {
			for _, array := range localArrays(l) {
				arrays[array] = true
			}
		}
	}
	return arrays
}

// picksRow reports whether a counter is multiplied by an integer that is no constant, after so many sums and casts at most.
func picksRow(counter *ir.Instr, steps int) bool {
	return steps > 0 && counter.Type().IsInt() && slices.ContainsFunc(counter.Uses(), func(use ir.Use) bool {
		if use.User.Op == ir.OpMul {
			_, isConstant := use.User.Arg(1 - use.Index).(*ir.Const)
			return !isConstant
		}
		return (use.User.Op == ir.OpAdd || use.User.Op.IsCast()) && picksRow(use.User, steps-1)
	})
}

// localArrays lists the allocas that a loop accesses at places that change.
func localArrays(l *loops.Loop) (arrays []ir.Value) {
	varies := func(v ir.Value) bool { return !l.Invariant(v) }
	for _, b := range l.Blocks() {
		for in := range b.Instrs() {
			if in.Op == ir.OpGEP && slices.ContainsFunc(in.Args(), varies) && ir.AsInstr(alias.Object(in), ir.OpAlloca) != nil {
				arrays = append(arrays, alias.Object(in))
			}
		}
	}
	return arrays
}

// forbidsUnrolling reports whether the programmer has asked for anything to be done with l but to unroll it.
func forbidsUnrolling(l *loops.Loop) bool {
	return slices.ContainsFunc(pragma.Of(l), func(name string) bool { return name != pragma.Unroll && name != pragma.UnrollFull })
}

// copyCost counts the instructions of l. It reports false for one that would keep the nest from being optimized anyway.
func copyCost(l *loops.Loop) (size int, ok bool) {
	for _, b := range l.Blocks() {
		for in := range b.Instrs() {
			e := effects.Of(in)
			if b.AddressTaken() || in.Op == ir.OpAlloca || in.Op == ir.OpInvoke || !e.Continues() ||
				e.Other != effects.None || in.HasAttr("noduplicate") || in.HasAttr("convergent") {
				return 0, false
			}
			if in.Op != ir.OpPhi && !in.IsTerminator() {
				size++
			}
		}
	}
	return size, true
}

// countedExit returns the one edge that leaves l, other than for failures such as a panic.
func countedExit(l *loops.Loop) (exiting, exit *ir.Block) {
	for _, b := range l.Blocks() {
		for _, s := range b.Succs() {
			if l.Contains(s) || isBareFailure(s, l) {
				continue
			}
			if exiting != nil {
				return nil, nil
			}
			exiting, exit = b, s
		}
	}
	return exiting, exit
}

// isBareFailure reports whether b ends the program without needing any value of l.
func isBareFailure(b *ir.Block, l *loops.Loop) bool {
	for in := range b.Instrs() {
		if in.Op == ir.OpPhi || slices.ContainsFunc(in.Args(), func(v ir.Value) bool { return !l.Invariant(v) }) {
			return false
		}
	}
	return b.Term().Op == ir.OpUnreachable
}

// unroll peels all iterations but the last, for which the original blocks stay, so that the values
// used after the loop need no change.
func (u unrolling) unroll() {
	l := u.loop
	blocks, latch, entering := l.Blocks(), l.Latch(), l.Preheader()
	stay, leave := u.exiting.Succs()[0], u.exiting.Succs()[1]
	if !l.Contains(stay) {
		stay, leave = leave, stay
	}
	latch.Term().Metadata = latch.Term().Metadata.With("llvm.loop", nil)
	declarations := dropScopes(l)
	for range u.backedges {
		var copies ir.CloneMap
		for _, b := range ir.CloneBlocks(l.Header.Func(), blocks, &copies) {
			b.MoveBefore(l.Header)
		}
		for _, declaration := range declarations {
			copies.Value(declaration).(*ir.Instr).Erase()
		}
		header := copies.Block(l.Header)
		// The copy's edge out of the loop has no entries in the exit's phis, so just drop it.
		test := copies.Block(u.exiting).Term()
		test.Erase()
		emitJump(copies.Block(u.exiting), copies.Block(stay), test)
		entering.ReplaceSucc(l.Header, header)
		copies.Block(latch).ReplaceSucc(header, l.Header)
		for phi := range l.Header.Phis() {
			i := slices.Index(phi.IncomingBlocks(), entering)
			phi.SetArg(i, copies.Value(phi.IncomingFor(latch)))
			phi.SetIncomingBlock(i, copies.Block(latch))
		}
		for phi := range header.Phis() {
			replace(phi, phi.IncomingFor(entering))
		}
		entering = copies.Block(latch)
	}
	jumpTo(u.exiting, leave)
}
